"""Dates and durations as numbers, in a unit and from an origin that a model keeps."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

UNITS = {"days": "D", "hours": "h", "seconds": "s"}
"""With NumPy's codes, longest first."""


class TimeScale(NamedTuple):
    unit: str
    origin: str | None = None
    """In ISO 8601, with an offset if the dates have a time zone. Durations have none."""

    @classmethod
    def of(cls, values: Any) -> "TimeScale | None":
        """Durations are in seconds, and dates in the longest unit that they span twice.

        It is `None` for values that are neither.
        """
        if (times := _as_times(values)) is None:
            return None
        if isinstance(times, pd.TimedeltaIndex):
            return cls("seconds")
        if times.isna().all():
            return cls("days", "1970-01-01")
        span = times.max() - times.min()
        unit = next((each for each in UNITS if span >= pd.Timedelta(2, UNITS[each])), "seconds")
        unit = unit if span else "days"
        return cls(unit, times.min().floor(UNITS[unit]).isoformat().removesuffix("T00:00:00"))

    @classmethod
    def read(cls, unit: str, origin: str | None) -> "TimeScale":
        """From a file, which may be damaged."""
        if unit not in UNITS or not (origin is None or pd.notna(pd.Timestamp(origin))):
            raise ValueError(f"{unit!r} since {origin!r} is no time scale")
        return cls(unit, origin)

    def __str__(self) -> str:
        return self.unit + (f" since {self.origin.replace('T', ' ')}" if self.origin else "")

    def numbers(self, values: Any) -> NDArray[np.float64]:
        """NaN where a value is missing. A `ValueError` says what the values should have been."""
        times, origin = _as_times(values), self.origin and pd.Timestamp(self.origin)
        if times is None and pd.isna(values).all():
            return np.full(len(values), np.nan)
        if not origin:
            if not isinstance(times, pd.TimedeltaIndex):
                raise ValueError("must hold durations, as it did in the fit")
        elif isinstance(times, pd.DatetimeIndex) and (times.tz is None) == (origin.tz is None):
            times = times - origin
        else:
            zone = "without" if origin.tz is None else "with"
            raise ValueError(f"must hold dates {zone} a time zone, as it did in the fit")
        return np.asarray(times / pd.Timedelta(1, UNITS[self.unit]), np.float64)


def _as_times(values: Any) -> pd.DatetimeIndex | pd.TimedeltaIndex | None:
    """From NumPy's, Arrow's or Python's own types. Dates with a time zone come in UTC."""
    kind = pd.api.types.infer_dtype(values)
    if kind in ("timedelta64", "timedelta"):
        return pd.TimedeltaIndex(np.asarray(values))
    if kind in ("datetime64", "datetime", "date"):
        dates = pd.DatetimeIndex(values)
        return dates if dates.tz is None else dates.tz_convert("UTC")
    return None
