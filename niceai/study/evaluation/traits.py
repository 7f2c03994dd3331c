"""The traits by which cases are described and split into subgroups."""

import pandas as pd

COLUMNS = ("histology_class", "size_mm", "location", "morphology", "light")
NOT_RECORDED = "not recorded"
DIMINUTIVE_MM = 5
MOST_LEVELS = 12
_SIZES = ("5 mm or less", "6 to 9 mm", "10 mm or more")


def traits(cases: pd.DataFrame) -> dict[str, pd.Series]:
    """Size, location, morphology and light as categories. A trait that no case has is absent."""
    size = cases["size_mm"]
    band = (size > DIMINUTIVE_MM).astype(int) + (size >= 10)
    found = {
        "Size": band.map(dict(enumerate(_SIZES)))
        .where(size.notna())
        .astype(pd.CategoricalDtype(_SIZES)),
        "Location": levels(cases["location"]),
        "Morphology": levels(cases["morphology"]),
        "Light": levels(cases["light"]),
    }
    return {name: values for name, values in found.items() if values.notna().any()}


def levels(values: pd.Series) -> pd.Series:
    """Commonest first. The rarest are pooled, so that free text cannot make a table endless."""
    order = values.value_counts().sort_index().sort_values(ascending=False, kind="stable").index
    if len(order) > MOST_LEVELS:
        order = pd.Index([*order[: MOST_LEVELS - 1], "all others"]).unique()
        values = values.where(values.isin(order) | values.isna(), "all others")
    return values.astype(pd.CategoricalDtype(order))
