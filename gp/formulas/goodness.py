"""What to tell the user about how well a formula fits."""

import math

from gp.formulas.result import Formula

_POOR = 2.0  # a smaller reduced chi-squared may only mean that the error bars are a little tight
_DEVIATIONS = 4.0

ON_VERDICTS = {
    "exact": "The formula is exact: it fits every row to rounding.",
    "noise": "The residuals look like noise, as those of a law would.",
    "approximation": "The formula is an approximation: its residuals have a pattern.",
    "unknown": "The residuals cannot tell whether it is a law: there are too few different rows, "
    "or outliers pull it.",
}


def on_chi_squared(reduced: float, rows: float) -> str | None:
    """A sentence, if chi-squared for each degree of freedom is far above 1."""
    if not reduced > max(_POOR, 1 + _DEVIATIONS * math.sqrt(2 / rows)):
        return None
    return (
        f"The formula does not fit within the error bars: chi-squared is {reduced:.3g} per degree "
        "of freedom, where a good fit has about 1. Either it underfits, or the error bars "
        f"are about {math.sqrt(reduced):.2g} times too small."
    )


def on_convergence(stopped_by: str, formula: Formula) -> str | None:
    """A sentence, if the fit of a formula that the user wrote cannot be trusted."""
    if stopped_by == "unconverged":
        return (
            "The fit of the constants did not converge, so neither they nor their errors can be "
            "trusted. Start from other numbers."
        )
    if names := [each.name for each in formula.parameters if each.error == math.inf]:
        return (
            f"The data does not determine {', '.join(names)}: there are too few rows, other "
            "numbers can make up for any change, or the fit has strayed to where it has no effect. "
            "Fix a parameter, or start from other numbers."
        )
    return None
