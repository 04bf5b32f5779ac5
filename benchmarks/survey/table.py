"""Timings as Markdown: a row for each, and the worst gaps."""

from collections.abc import Iterator

from benchmarks.survey.timing import Timing

HEADER = (
    "| feature | interface | the usual size | small | usual | tenfold | growth | peer over gp |\n"
    "|---|---|---|--:|--:|--:|--:|---|"
)

MAX_EXCESS_GROWTH = 1.5
MAX_FIXED_SECONDS = 0.1
MIN_RATIO = 2
MAX_LISTED = 10


def row(timing: Timing) -> str:
    case = timing.case
    times = map(_milliseconds, (timing.small, timing.usual, timing.tenfold))
    size = f"{case.usual:,} {case.counts}"
    cells = (case.feature, case.interface, size, *times, f"{_growth(timing):.1f}", _versus(timing))
    return f"| {' | '.join(cells)} |"


def gaps(timings: list[Timing]) -> Iterator[str]:
    """The lines of three lists, each with the worst first."""
    steep = [
        (-excess, t, f"{_growth(t):.0f} times as long for {t.case.growth:g} times the job")
        for t in timings
        if (excess := _growth(t) / t.case.growth) > MAX_EXCESS_GROWTH
    ]
    fixed = [
        (-t.small, t, f"{_milliseconds(t.small)} ms at the small size")
        for t in timings
        if t.small > max(MAX_FIXED_SECONDS, t.usual / 2)
    ]
    behind = [
        (t.peer / t.usual, t, _versus(t))
        for t in timings
        if t.peer is not None and t.peer < MIN_RATIO * t.usual
    ]
    for title, found in (
        ("Growth well over the job's", steep),
        ("Large fixed costs", fixed),
        (f"Less than {MIN_RATIO} times as fast as the peer", behind),
    ):
        yield f"{title}: {len(found) or 'none'}\n"
        if found:
            worst = sorted(found, key=lambda gap: gap[0])[:MAX_LISTED]
            yield "".join(f"- {timing.case.name}: {figure}\n" for _, timing, figure in worst)


def _growth(timing: Timing) -> float:
    return timing.tenfold / timing.usual


def _versus(timing: Timing) -> str:
    if timing.case.peer is None or timing.peer is None:
        return ""
    return f"{_rounded(timing.peer / timing.usual)} ({timing.case.peer.name})"


def _milliseconds(seconds: float) -> str:
    return _rounded(1000 * seconds)


def _rounded(number: float) -> str:
    return f"{number:,.0f}" if number >= 10 else f"{number:.2g}"
