"""The value of each of a problem's constraints at a run's best."""

import math

from gp.engine import Result
from gp.engine.context import Context
from gp.engine.evaluation.constraints import ConstraintScores
from gp.reports.runs.run import ConstraintValue


def constraint_values(result: Result) -> list[ConstraintValue]:
    """The broken ones come first. There are none if they do not add up to the run's violation."""
    genome, constraints = result.problem.genome, result.problem.evaluator.constraints
    names, found, total = [each.name for each in constraints], [], 0.0
    for place, (name, scorer) in enumerate(constraints):
        if name == "<lambda>" or names.count(name) > 1:
            name = f"constraints[{place}]" if names[1:] else "constraints"
        values = ConstraintScores(f"the constraint {name}", None)
        try:
            scorer.run(genome.pack_to_score([result.best]), values, Context(genome, n_jobs=1))
        except Exception:  # what it needs, such as a simulator, may have closed since the run
            return []
        [row] = values.table().tolist()
        for index, value in enumerate(row):
            label = f"{name}[{index}]" if row[1:] else name
            shown = not value if True in values.truths else value
            found.append(ConstraintValue(label, shown, value <= 0))
            total += math.inf if math.isnan(value) else max(value, 0)
    # They differ if a constraint is random, or was checked on what Baldwinian learning made.
    is_same = math.isclose(total, result.violation)
    return sorted(found, key=lambda each: each.is_met) if is_same else []
