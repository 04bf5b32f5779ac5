"""What `fit` says about its model, for a reader and as JSON."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import accuracy_score, r2_score

import gp
from gp.cli.selection import FEWEST_TO_SPLIT, Selection
from gp.estimators.diagnostics import notes_on_fits
from gp.formulas.goodness import ON_VERDICTS
from gp.formulas.result import Formula
from gp.reports import formatting
from gp.reports.constants import constant_text, unnamed_constants, with_error
from gp.reports.runs import diagnostics
from gp.reports.runs.estimators import run_of_model

_GROUPS_SHOWN = 12


@dataclass(frozen=True)
class FitSummary:
    model: Any
    rows: Selection
    held: NDArray[np.bool_]

    def facts(self) -> dict[str, Any]:
        model, rows, programs = self.model, self.rows, self.model.outcome_.programs
        formulas = dict(zip(model.outcome_.labels, programs, strict=False))
        return {
            "task": "classification" if rows.classify else "regression",
            "target": list(model.outcome_.targets) or rows.target.name,
            "inputs": list(rows.inputs),
            "time_scales": model.time_scales_,
            "formula": formulas if len(programs) > 1 else programs[0],
            "latex": model.latex(),
            "latex_with_errors": model.latex(errors=True),
            "size": sum(map(len, programs)),
            "classes": model.classes_ if rows.classify else None,
            "constants": model.constants_.to_dict("records"),
            "parameters": model.parameters_.reset_index().to_dict("records")
            if self._is_named
            else [],
            "measure": "accuracy" if rows.classify else "r2",
            "fitted_score": self._scores[0],
            "held_out_score": self._scores[1],
            "reduced_chi_squared": getattr(model, "reduced_chi_squared_", None),
            "verdict": getattr(model, "verdict_", None),
            "loss": model.loss_,
            "front": model.front_.to_dict("records"),
            "fitted_count": int(self._used.sum()),
            "outlier_rows": self._outliers,
            "held_out_rows": rows.target.index[self.held],
            "rows_left_out": rows.rows_left_out,
            "columns_left_out": rows.columns_left_out,
            "notes": [*rows.notes, *self._notes],
            "stopped_by": self._stopped_by,
            "seconds": sum(each.seconds for each in model.outcome_.findings),
            "seed": model.seed_,
        }

    def lines(self) -> list[str]:
        formulas = [f"  {line}" for line in self._formulas()]
        ending = f"{formatting.stop_reason(self._stopped_by)}."
        if self.model.outcome_.findings[0].history:
            ending = f"The search had seed {self.model.seed_}. {ending}"
        return ["", *formulas, "", *self._quality(), self._rows_fitted(), *self._notes, ending]

    def report(self, table: Path, path: Path) -> None:
        held_out = self.rows.examples(self.held) if self.held.any() else None
        run: Any = run_of_model(self.model, held_out, self._outliers)
        run = replace(run, table_notes=self.rows.notes)
        gp.report(run, path, title=f"A formula for {self._names}, from {table.name}")

    @property
    def _names(self) -> str:
        return " and ".join(str(each.name) for each in self.rows.targets)

    @property
    def _is_named(self) -> bool:
        """Whether a template or groups give constants names."""
        return any(each.parameters or each.by_group for each in self.model.outcome_.formulas)

    def _formulas(self) -> Iterator[str]:
        outcome = self.model.outcome_
        left_sides = [f"log-odds({self._names} is {label})" for label in outcome.searched_classes]
        left_sides = left_sides or [str(each.name) for each in self.rows.targets]
        for left_side, formula in zip(left_sides, outcome.formulas, strict=True):
            if template := getattr(self.model, "template", None):
                yield f"{left_side} = {template}"
            yield f"{left_side} = {formula.program.infix(formula.digits)}"
            for each in formula.parameters:
                yield f"  {each.name} = {constant_text(each)}"
            if texts := [constant_text(e) for e in unnamed_constants(formula) if e.error or e.unit]:
                other = "other " * bool(formula.parameters)
                yield f"  {other}constants with standard errors: {', '.join(texts)}"
            yield from self._groups(formula)

    def _groups(self, formula: Formula) -> Iterator[str]:
        inputs = self.model.outcome_.inputs
        if inputs.groups is None:
            return
        if not formula.by_group:
            yield "  No constant differs among the groups."
            return
        labels = inputs.columns[inputs.groups].labels
        for index, label in enumerate(labels[:_GROUPS_SHOWN]):
            own = [(e.name, e.values[index], e.errors[index], e.unit) for e in formula.by_group]
            texts = (f"{n} = {with_error(v, e, u)}" for n, v, e, u in own)
            yield f"  {self.rows.groups} {label}: {', '.join(texts)}"
        if len(labels) > _GROUPS_SHOWN:
            yield f"  and {len(labels) - _GROUPS_SHOWN:,} more groups, which --json lists"

    def _quality(self) -> list[str]:
        measure = "Accuracy" if self.rows.classify else "Mean R²" if self.rows.targets[1:] else "R²"
        fitted, tested = (None if each is None else formatting.share(each) for each in self._scores)
        lines = [f"{measure} on the fitted rows: {fitted}"]
        if tested is not None:
            lines.insert(0, f"{measure} on the held-out rows: {tested}")
        if self.rows.sigma:
            chi_squared = formatting.number(self.model.outcome_.selected_chi_squared, 3)
            lines.append(f"Chi-squared per degree of freedom: {chi_squared}")
        is_auto = self.model.loss_ == "gamma" != getattr(self.model, "loss", "gamma")
        if self.model.loss_ == "relative_error" or is_auto:
            lines.append("The target spans decades, so the fit counts relative errors.")
        outcome = self.model.outcome_
        for name, verdict in zip_longest(outcome.targets, outcome.selected_verdicts):
            if outcome.verdicts:
                lines.append(f"For {name}: " * bool(name) + ON_VERDICTS[verdict])
        return lines

    def _rows_fitted(self) -> str:
        count, held = len(self.held), int(self.held.sum())
        used = formatting.counted(int(self._used.sum()), "row")
        start = "The formula, as printed and saved, was fitted on"
        if held:
            return f"{start} {used} drawn at random; {held:,} were held out."
        why = f" (under {FEWEST_TO_SPLIT} are too few to hold any out)" * (
            count < FEWEST_TO_SPLIT and not self._is_named
        )
        return f"{start} {'all ' * (not self._dropped)}{used}{why}."

    @cached_property
    def _outliers(self) -> list[int]:
        """The outliers' row numbers in the file."""
        return self.rows.target.index[~self.held][list(self.model.outcome_.outliers)].tolist()

    @property
    def _dropped(self) -> bool:
        return any(each.dropped for each in self.model.outcome_.findings)

    @cached_property
    def _used(self) -> NDArray[np.bool_]:
        return ~self.held & ~self.rows.target.index.isin(self._outliers if self._dropped else [])

    @cached_property
    def _notes(self) -> list[str]:
        notes = diagnostics.on_time_scales(self.model.time_scales_)
        notes += [note for _, note in notes_on_fits(self.model.outcome_)]
        if self._outliers:
            advice = " Check the data; if they are faulty, add --outliers drop."
            notes.append(
                diagnostics.on_outliers(self._outliers, self._dropped)
                + advice * (not self._dropped)
            )
        if self.held.any() and not (self.rows.classify or self.rows.targets[1:]):
            X, y = self.rows.examples(self.held)
            notes += diagnostics.on_held_out(self._scores[0], y, self.model.predict(X), X.index)
        return notes

    @property
    def _stopped_by(self) -> str:
        reasons = [str(each.stopped_by) for each in self.model.outcome_.findings]
        return "interrupt" if "interrupt" in reasons else reasons[-1]

    @cached_property
    def _scores(self) -> tuple[float, float | None]:
        return self._score(self._used), self._score(self.held) if self.held.any() else None

    def _score(self, rows: NDArray[np.bool_]) -> float:
        inputs, target = self.rows.examples(rows)
        predicted = self.model.predict(inputs)
        if self.rows.classify:
            return float(accuracy_score(target, predicted))
        if not np.isfinite(predicted).all():
            return math.nan  # the formula is undefined on one of the rows
        with np.errstate(all="ignore"):
            return float(r2_score(target, predicted))
