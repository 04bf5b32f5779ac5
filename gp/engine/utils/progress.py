"""The progress bar."""

import sys
from typing import Any

from gp.engine.loop.state import State
from primitives.compiler.jit import announce_compilation, clock

_REFRESH_SECONDS = 0.2


def _is_shown(wanted: bool | None) -> bool:
    is_interactive = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    return is_interactive if wanted is None else wanted


def explain_compiling(wanted: bool | None) -> None:
    """From now on, wherever a bar would be shown."""
    if _is_shown(wanted):
        announce_compilation()


class Progress:
    """Shown on a terminal or in a notebook unless `wanted` says otherwise; silent in a pipe."""

    def __init__(self, wanted: bool | None) -> None:
        self.shown = _is_shown(wanted)
        self._bar: Any = None
        self._refreshed = clock() if wanted is None else -_REFRESH_SECONDS
        explain_compiling(wanted)

    def update(self, state: State, fraction: float) -> None:
        if not self.shown or clock() - self._refreshed < _REFRESH_SECONDS:
            return
        if self._bar is None:
            from tqdm import tqdm

            layout = "{percentage:3.0f}%|{bar:20}| {elapsed}  {desc}"
            self._bar = tqdm(total=1.0, bar_format=layout, leave=False)
        shown = ", ".join(f"{value:.6g}" for value in state.front.values[0])
        self._bar.n = fraction
        violation = state.front.violations[0]
        status = f"infeasible by {violation:.6g}" if violation else f"best {shown}"
        self._bar.set_description_str(f"generation {state.generation}, {status}")
        self._refreshed = clock()

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
