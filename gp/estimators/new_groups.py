"""Fitting the constants of further groups to a model's formulas, whose shared constants stay."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from gp.engine.genome import Floats
from gp.formulas.dataset import Dataset
from gp.formulas.expression.genome import Formulas
from gp.formulas.expression.template import Template
from gp.formulas.finishing.known_forms import KnownForms
from gp.formulas.fitting.parameters import Parameter
from gp.formulas.groups.uncertainty import GroupUncertainty, columns_for, misfits
from gp.formulas.options import Options
from gp.formulas.result import Formula
from gp.formulas.sensitivity import values_of
from gp.formulas.units.constraint import Units
from gp.trees import PrimitiveSet, Trees
from gp.trees.nodes import MAX_DEPTH


def with_new_groups(
    formula: Formula, data: Dataset, options: Options, parameters: Mapping[str, Parameter]
) -> tuple[Formula, Floats]:
    """The data's groups follow the formula's own. `parameters` have the bounds, if any.

    With it comes how many times the usual variance each new group's residuals have.
    """
    assert formula.noise is not None
    if not formula.by_group:
        predictions = values_of(formula.program, columns_for(formula.program, {}, data))
        return formula, misfits(predictions, data, formula.noise, 0)
    program, starts = formula.program, {}
    for name, values in formula.own_constants.items():
        known = parameters.get(name, Parameter(0.0))
        starts[name] = replace(known, value=float(np.median(values)), per_group=True)
    functions = {each.label: each.meaning for each in program.vocabulary.symbols if each.takes}
    pset = PrimitiveSet(
        program.vocabulary.inputs[: len(data.columns)], functions, constants=(-2, 2)
    )
    template = Template(Trees(pset).vocabulary, str(program), starts, {})
    shapes = [each for each in options.constraints if not isinstance(each, Units)]  # those hold
    options = replace(options, structure=template, outliers=None, constraints=shapes)
    formulas = Formulas(Trees(pset, template.size, MAX_DEPTH), options)
    [fitted] = KnownForms(formulas, data).front([*formulas.placeholder()]).formulas
    if fitted.own_constants.keys() != starts.keys():
        raise ValueError("a new group's best constants do not keep to monotonic and output_range")
    own = {name: fitted.own_constants[name] for name in starts}
    uncertainty = GroupUncertainty(program, own, data, options.loss)
    added = uncertainty.own(formula.constants, formula.noise)
    joined = (
        old._replace(
            values=np.append(old.values, new.values),
            errors=np.append(old.errors, new.errors),
            loadings=np.vstack((old.loadings, new.loadings)),
        )
        for old, new in zip(formula.by_group, added, strict=True)
    )
    return formula._replace(by_group=tuple(joined)), misfits(
        uncertainty.predictions, data, formula.noise, len(own)
    )
