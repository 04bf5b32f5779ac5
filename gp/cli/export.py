"""`export`: a saved model as source code."""

import sys
from pathlib import Path

import gp
from gp.cli.terminal import say, show_json
from gp.engine.utils.files import atomic_write
from gp.storage.files import holds_dynamics, load_predictor


def export_model(saved: Path, language: str, output: Path | None, as_json: bool) -> None:
    if not holds_dynamics(saved):
        load_predictor(saved)  # which refuses a file of any other kind
    elif language not in ("python", "latex"):
        raise ValueError(f"differential equations go --to python or latex, not {language}")
    model = gp.load(saved)
    own = {"python": model.python, "latex": model.latex}
    source = (own[language]() if language in own else model.export(language)).rstrip("\n") + "\n"
    if output is not None:
        with atomic_write(output) as file:
            file.write(source.encode())
        say(f"Wrote {output}")
    if as_json:
        show_json({"source": source, "output": output})
    elif output is None:
        sys.stdout.write(source)
