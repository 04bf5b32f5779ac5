"""The progress bar."""

import sys
from typing import Any

from gp.engine.history import plain
from gp.engine.state import State
from primitives.compiler.jit import announce_compilation, clock

_REFRESH_SECONDS = 0.2


def someone_is_watching() -> bool:
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


class Progress:
    """Shown on a terminal or in a notebook unless `wanted` says otherwise; silent in a pipe."""

    def __init__(self, wanted: bool | None) -> None:
        self._shown = someone_is_watching() if wanted is None else wanted
        self._bar: Any = None
        self._refreshed = clock() if wanted is None else -_REFRESH_SECONDS
        if self._shown:
            announce_compilation()

    def update(self, state: State, share_spent: float) -> None:
        if not self._shown or clock() - self._refreshed < _REFRESH_SECONDS:
            return
        if self._bar is None:
            from tqdm import tqdm

            layout = "{percentage:3.0f}%|{bar:20}| {elapsed}  {desc}"
            self._bar = tqdm(total=1.0, bar_format=layout, leave=False)
        best = plain(state.front.values[0])
        shown = ", ".join(f"{value:.6g}" for value in (best if isinstance(best, tuple) else [best]))
        self._bar.n = share_spent
        violation = state.front.violations[0]
        standing = f"infeasible by {violation:.6g}" if violation else f"best {shown}"
        self._bar.set_description_str(f"generation {state.generation}, {standing}")
        self._refreshed = clock()

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
