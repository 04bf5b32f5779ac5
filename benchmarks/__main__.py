"""Time every feature through every interface: small, at the usual size and at ten times it.

    python -m benchmarks                  # everything
    python -m benchmarks lexicase "fit "  # the cases whose feature or interface has such a text

Each case does a fixed amount of work on seeded inputs of its own. Compilation is left out.
"""

import argparse
import time
import warnings

import gp
from benchmarks.survey import CASES
from benchmarks.survey.table import HEADER, gaps, row
from benchmarks.survey.timing import cpu_time, measure


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", help="run only the cases that have one of these texts")
    parser.add_argument(
        "--cpu-time",
        action="store_true",
        help="for a machine that is busy; adds up threads, and leaves out workers and waiting",
    )
    options = parser.parse_args(arguments)
    names = [name.lower() for name in options.names or [""]]
    cases = [case for case in CASES if any(name in case.name.lower() for name in names)]
    if not cases:
        parser.error(f"no feature or interface has any of {options.names} in its name")

    warnings.simplefilter("ignore", gp.PoorFitWarning)  # no short formula fits the tables
    clock = cpu_time if options.cpu_time else time.perf_counter
    print(f"Milliseconds of {'CPU' if options.cpu_time else 'wall'} time\n\n{HEADER}")
    timings = []
    for case in cases:
        timings.append(measure(case, clock))
        print(row(timings[-1]), flush=True)
    print("", *gaps(timings), sep="\n")


if __name__ == "__main__":
    main()
