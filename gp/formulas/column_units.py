"""A formula holds only in the units that it was fitted in."""

import re
import unicodedata

UNIT_IN_NAME = re.compile(r"(?<=.)(\((?:[^()]|\([^()]*\))*\)|\[[^][]*\])$")


def unit_in(name: str) -> str:
    """Such as "µM/min" of "Rate (µM/min)", or "1/s" of "Rate [1/s]". Else it is empty."""
    found = UNIT_IN_NAME.search(name.rstrip())
    return found[0][1:-1].strip() if found else ""


def require_unit(name: str, fitted: str, given: str) -> None:
    """Either may be empty, where a table states none."""
    spellings = {"".join(unicodedata.normalize("NFKC", each).split()) for each in (fitted, given)}
    if fitted and given and len(spellings) > 1:
        raise ValueError(
            f"column {name!r} is in {given!r}, but the model was fitted on it in {fitted!r}; "
            "convert the column and its stated unit (attrs['units'] of a DataFrame)"
        )
