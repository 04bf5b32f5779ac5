"""What to tell the user about how well a formula fits."""

import math

_POOR = 2.0  # a smaller reduced chi-squared may only mean that the error bars are a little tight
_DEVIATIONS = 4.0


def on_chi_squared(reduced: float, rows: int) -> str | None:
    """A sentence, if chi-squared for each degree of freedom is far above 1."""
    if not reduced > max(_POOR, 1 + _DEVIATIONS * math.sqrt(2 / rows)):
        return None
    return (
        f"The formula does not fit within the error bars: chi-squared is {reduced:.3g} per degree "
        "of freedom, where a good fit has about 1. Either it misses an effect, or the error bars "
        f"are about {math.sqrt(reduced):.2g} times too small."
    )
