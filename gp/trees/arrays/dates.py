"""The check that time runs forwards. An export has this source, so it imports for itself."""


def check_dates(name: str, values: object) -> None:
    """Refuse a pandas object whose dates, even as text, are not its rows, oldest first."""
    for axis, labels in enumerate(getattr(values, "axes", ())):
        import pandas as pd

        labels = pd.Index(labels.tolist()) if labels.dtype == "category" else labels
        readings = [labels] if labels.inferred_type.startswith(("date", "period")) else []
        if labels.inferred_type == "string" and labels.str.match(r"\d+[-/.]\d|\d{8}$").all():
            for form in ("ISO8601", "%m/%d/%Y", "%d/%m/%Y", "%d.%m.%Y"):
                dates = pd.to_datetime(labels, format=form, utc=True, errors="coerce")
                readings += [] if dates.hasnans else [dates]
        if readings and (axis or not any(each.is_monotonic_increasing for each in readings)):
            remedy = ".T" if axis else ".sort_index(), after pd.to_datetime if they are text"
            raise ValueError(f"{name!r} must have its days as rows, oldest first: use {remedy}")
