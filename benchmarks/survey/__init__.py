"""The cases of `python -m benchmarks`. To add one, put a `Case` in its module's list."""

from benchmarks.survey import chromosomes, commands, estimators, outputs, problems, programs, runs

_MODULES = (chromosomes, runs, programs, problems, estimators, outputs, commands)

CASES = [case for module in _MODULES for case in module.CASES]
