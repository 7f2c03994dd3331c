"""Features with a class for each row: Mesejo's `features.txt`, or an ordinary table."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Final

import pandas as pd

from niceai.errors import UserError, some
from niceai.formats.numerals import is_missing
from niceai.formats.sheets import Grid, read_grid
from niceai.formats.tables import Row, Table, header_key, read_table
from niceai.nice import Histology, histology_class

MAX_FEATURES: Final = 10_000
LARGEST: Final = 1e30
"""liblinear cannot fit a value beyond this."""
_FEWEST_TO_TELL: Final = 8
"""In fewer rows, a true feature could follow the classes by chance."""

MESEJO_FAMILIES: Final = (
    ("Gabor texture", "gabor", 166),
    ("Local binary patterns", "lbp", 256),
    ("Colour names", "name", 16),
    ("Discriminative colour", "discriminative", 13),
    ("Hue", "hue", 7),
    ("Opponent colour", "opponent", 7),
    ("Colour co-occurrence", "cooccurrence", 33),
    ("Shape-DNA", "shapedna", 100),
    ("Kernel PCA", "kernelpca", 100),
)
"""In the file's order: each family's name, the start of its features' names, and their number."""

_MESEJO_FEATURES: Final = tuple(
    f"{prefix}_{n}" for _, prefix, count in MESEJO_FAMILIES for n in range(1, count + 1)
)
_MESEJO_CLASSES: Final = {1: Histology.HYPERPLASTIC, 2: Histology.SERRATED, 3: Histology.ADENOMA}

# Each role's headers, the likeliest first.
_CLASS: Final = ("histologyclass", "histology", "pathology", "groundtruth", "class", "label")
_LESION: Final = ("lesionid", "lesion", "lesionname", "polypid", "polyp")
_PATIENT: Final = ("patientid", "patient")
_NOT_FEATURES: Final = frozenset(
    {*_CLASS, *_LESION, *_PATIENT}
    | {"caseid", "case", "alias", "id", "no", "index", "row", "name", "column1", "unnamed0"}
    | {"image", "filename", "dataset", "light", "model", "diagnosis", "date", "examdate"}
    | {"x", "y", "width", "height"}
)


@dataclass(frozen=True)
class FeatureTable:
    """One row per recording. The frames share an index: a row's number in its file."""

    values: pd.DataFrame
    rows: pd.DataFrame
    """`label`, `lesion` and `patient`, as text. What is not known is missing."""
    notes: tuple[str, ...] = ()
    """How the file was read, for the user to check."""


def read_features(source: Path | bytes, name: str) -> FeatureTable:
    """An ordinary table has one row per recording, a `histology` column and numeric columns."""
    if turned := _mesejo(read_grid(source, name), name):
        return _features(turned, row_word="column")
    table = read_table(source, name, known=lambda cell: header_key(cell) in _NOT_FEATURES)
    return _features(table, row_word="row")


def _mesejo(grid: Grid, name: str) -> Table | None:
    """Mesejo's layout turned on its side. It has lesion, class and light, then a row a feature."""
    lines = [row for row in grid if any(row)]
    start = next((i for i in range(min(len(lines) - 3, 20)) if _starts_mesejo(lines[i:][:3])), None)
    if start is None:
        return None
    recordings = [
        Row(number, cells)
        for number, cells in enumerate(zip(*lines[start:], strict=True), 1)
        if any(cells)
    ]
    count = len(lines) - start - 3
    if count != len(_MESEJO_FEATURES):
        raise UserError(
            f"{name} is laid out like Mesejo's features.txt, which has {len(_MESEJO_FEATURES)} "
            f"rows of features, but it has {count}. Give other features one row per recording."
        )
    return Table(name, ("lesion", "class", "light", *_MESEJO_FEATURES), tuple(recordings))


def _starts_mesejo(lines: Grid) -> bool:
    filled = [cells for cells in zip(*lines, strict=True) if any(cells)]
    fitting = [
        lesion
        for lesion, code, light in filled
        if _named_class(lesion) and code[:1].isdigit() and light[:1] in ("1", "2")
    ]
    return len(fitting) > max(1, len(filled) / 2)


def _named_class(lesion: str) -> Histology | None:
    """The class in a name such as `adenoma_12`."""
    word, _, number = lesion.rpartition("_")
    return histology_class(word) if word and number.isdigit() else None


def _features(table: Table, row_word: str) -> FeatureTable:
    if repeated := [header for header, n in Counter(table.columns).items() if n > 1]:
        raise UserError(f"{table.name} has two columns called {repeated[0]}. Rename one.")
    if len(table.columns) > MAX_FEATURES:
        raise UserError(f"{table.name} is over the limit of {MAX_FEATURES:,} columns.")
    cells = pd.DataFrame(
        [[None if is_missing(cell) else cell for cell in row.cells] for row in table.rows],
        index=[f"{row_word} {row.number}" for row in table.rows],
        columns=table.columns,
        dtype=object,
    )
    headers = {header_key(header): header for header in reversed(table.columns)}
    label, lesion, patient = (
        next((headers[key] for key in keys if key in headers), None)
        for keys in (_CLASS, _LESION, _PATIENT)
    )
    if label is None:
        raise UserError(
            f"{table.name} has no column called histology, class or label. Its columns are "
            f"{some(table.columns)}."
        )
    cells = cells[cells[label].notna() | (cells[lesion].notna() if lesion else False)]
    notes = list(table.notes)
    if dropped := len(table.rows) - len(cells):
        notes.append(f"{dropped} rows with no class are left out.")
    rows = pd.DataFrame(
        {
            role: cells[header] if header else None
            for role, header in {"label": label, "lesion": lesion, "patient": patient}.items()
        }
    )
    rows["label"] = _labels(table, rows)
    candidates = [header for header in cells if header_key(header) not in _NOT_FEATURES]
    values = pd.DataFrame(
        {h: numbers for h in candidates if (numbers := _numbers(table, cells[h])) is not None},
        index=cells.index,
        dtype=float,
    )
    codes = _class_codes(values, rows["label"])
    if codes:
        notes.append(f"Left out, as they only restate the class: {some(codes)}.")
    values = values.drop(columns=codes)
    if values.empty:
        raise UserError(f"{table.name} has no column of numbers to learn from.")
    if unused := [h for h in cells if h not in (*values.columns, *codes, label, lesion, patient)]:
        notes.append(f"Columns not used: {some(unused)}.")
    return FeatureTable(values, rows, tuple(notes))


def _class_codes(values: pd.DataFrame, labels: pd.Series) -> list[str]:
    """The columns, such as `neoplastic`, that have one value in each class and so give it away."""
    known = values[labels.notna()]
    follows = (known.groupby(labels).nunique() <= 1).all() & (known.nunique() > 1)
    return list(known.columns[follows & (known.count() >= _FEWEST_TO_TELL)])


def _labels(table: Table, rows: pd.DataFrame) -> list[str | None]:
    """Histology words become classes. A code is read as Mesejo's only if the lesions agree."""
    typed = rows["label"].dropna()
    codes = {word: table.number_if_any(word) for word in typed.unique()}
    words = typed[typed.map(codes).isna()]
    if 0 < len(words) < len(typed) / 2:
        raise UserError(
            f"{table.name}, {words.index[0]}: the classes are numbers, and {words.iloc[0]} is not."
        )
    if len(words):
        for where, word in typed.items():
            if histology_class(word) is None:
                raise UserError(
                    f"{table.name}, {where}: {word} is not a histology that niceAI knows. Write "
                    "adenoma, hyperplastic or serrated, or leave the cell empty."
                )
        return [None if pd.isna(word) else str(histology_class(word)) for word in rows["label"]]
    named = rows["lesion"].fillna("").map(_named_class)
    if named.isna().any():
        return [None if pd.isna(word) else f"class {codes[word]:g}" for word in rows["label"]]
    for where, word in typed.items():
        if _MESEJO_CLASSES.get(int(codes[word] or 0)) != named[where]:
            raise UserError(
                f"{table.name}, {where}: the class {word} does not fit {rows['lesion'][where]}. "
                "The codes are 1 hyperplastic, 2 serrated and 3 adenoma."
            )
    return [str(histology) for histology in named]


def _numbers(table: Table, column: pd.Series) -> list[float | None] | None:
    """None for a column of words. A word among numbers is a mistake."""
    numbers: list[float | None] = []
    wrong = []
    for where, cell in column.items():
        try:
            numbers.append(number := None if cell is None else table.number(cell))
            if number is not None and abs(number) > LARGEST:
                raise ValueError("is too large to fit a model on")
        except ValueError as error:
            wrong.append((f"{where}, {column.name}: {cell} {error}", str(error)))
    if (
        sum("not a number" in cause for _, cause in wrong) > column.count() / 2
        or not column.count()
    ):
        return None
    if wrong:
        raise UserError(f"{table.name}, {wrong[0][0]}.")
    return numbers
