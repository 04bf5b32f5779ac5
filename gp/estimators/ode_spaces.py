"""From the arguments of a `SymbolicODE` to the formulas that each equation may be."""

import re
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from gp.dynamics.result import Variables
from gp.engine import checks
from gp.estimators.inputs import Column, Inputs
from gp.estimators.regressor import SymbolicRegressor
from gp.estimators.search_space import search_space
from gp.estimators.templates import checked_parameters
from gp.formulas.column_units import unit_in
from gp.formulas.constraints import Constraint
from gp.formulas.expression.genome import Formulas
from gp.formulas.options import Options
from gp.formulas.units.arguments import HEADER, unit_constraints
from gp.formulas.units.parsing import parse_unit
from gp.trees.text.tokens import NAME, NUMBER, QUOTED, unquoted

if TYPE_CHECKING:
    from gp.estimators.ode import SymbolicODE

_SHARED = ("functions", "max_size", "generations", "max_time", "n_jobs", "progress")
_TIME_DIMENSIONS = {"[time]": 1}, {"[length]": 1}, dict[str, int]()  # a profile runs along a length


def spaces_for(ode: "SymbolicODE", variables: Variables) -> list[Formulas]:
    """Each equation is set up as a regressor's formula would be."""
    inputs = Inputs(tuple(map(Column, variables.names)), named=True, labelled=True)
    for name, each in ode.parameters.items() if isinstance(ode.parameters, Mapping) else ():
        if getattr(each, "per_group", False):
            raise ValueError(
                f"parameters[{name!r}] is per_group, but all trajectories share their parameters; "
                "fit each by itself"
            )
    templates, parameters = _templates(ode, variables), checked_parameters(ode.parameters, inputs)
    words = {state: _words_in(text) for state, text in templates.items()}
    used = set().union(*words.values())
    for name in (each for each in parameters if each not in used):
        raise ValueError(f"parameters has {name!r}, which no equation of template uses")
    if variables.time in used - {*variables.names, *parameters}:
        raise ValueError(f"template reads the time {variables.time!r}, which needs time_input=True")
    options = Options(
        forbid_nesting=ode.forbid_nesting,
        constant_arguments=ode.constant_arguments,
        simple_constants=ode.dimensionless_constants,
    )
    spaces, shared = [], dict[str | None, Formulas]()
    for state in variables.states:
        own = {name: each for name, each in parameters.items() if name in words.get(state, ())}
        settings: dict[str, Any] = {name: getattr(ode, name) for name in _SHARED}
        regressor = SymbolicRegressor(
            **settings, template=templates.get(state), parameters=own or None
        )
        regressor._check_arguments()
        if (text := regressor.template) not in shared:
            with checks.prefix_errors(f"the rate of {state!r}") if text else nullcontext():
                shared[text] = search_space(regressor, inputs, options)
        constraints = _units(ode, variables, state)
        own_options = replace(options, structure=shared[text].structure, constraints=constraints)
        spaces.append(shared[text].with_options(own_options))
    return spaces


def _templates(ode: "SymbolicODE", variables: Variables) -> dict[str, str]:
    given, states = {} if ode.template is None else ode.template, variables.states
    if isinstance(given, str) and len(states) == 1:
        return {states[0]: given}
    if not isinstance(given, Mapping) or not all(isinstance(e, str) for e in given.values()):
        raise TypeError(
            f"template must be a dict from states to their rates, such as "
            f"{{{states[0]!r}: '-k*{states[0]}'}}, not {given!r}"
        )
    for name in (each for each in given if each not in states):
        hint = checks.suggestion(str(name), states)
        raise ValueError(f"template names {name!r}, which is no state. {hint}")
    return dict(given)


def _words_in(text: str) -> set[str]:
    return {unquoted(word) for word in re.findall(rf"{NUMBER}|({QUOTED}|{NAME})", text) if word}


def _units(ode: "SymbolicODE", variables: Variables, state: str) -> list[Constraint]:
    """A rate has its state's unit over the time's."""
    units, time_unit = ode.units, ode.time_unit
    if units is None and time_unit is None:
        if checks.truth("dimensionless_constants", ode.dimensionless_constants):
            raise ValueError("dimensionless_constants=True needs units and time_unit")
        return []
    if isinstance(units, str) and units == HEADER:
        units = {name: unit_in(name) for name in variables.names}
        time_unit = unit_in(variables.time) or None if time_unit is None else time_unit
    if not isinstance(units := units or {}, Mapping):
        raise TypeError(
            f"units must be a dict such as {{{state!r}: 'm'}}, or 'header', not {units!r}"
        )
    if scale := variables.time_scale:
        if time_unit is not None:
            raise ValueError(
                f"t counts in {scale.unit}, so time_unit must be None, not {time_unit!r}"
            )
        time_unit = scale.unit
    if time_unit is None:
        raise ValueError("units needs time_unit, such as 's', or '' for a pure number")
    if parse_unit(time_unit, "time_unit").dimensions not in _TIME_DIMENSIONS:
        raise ValueError(
            f"time_unit must be a time such as 's', a length, or '' for a pure number, not "
            f"{time_unit!r}"
        )
    if variables.reads_time:
        units = {**units, variables.time: time_unit}
    rate = f"({units.get(state) or 1})/({time_unit or 1})"
    return [*unit_constraints(units, rate, ode.dimensionless_constants, variables.names)]
