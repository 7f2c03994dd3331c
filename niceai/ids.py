"""Ids as people write them: when two spellings are one id, and when a cell is no id at all."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

WITHHELD = "[withheld]"
"""Stands in an export for a comment or a reason, which could name a patient."""
_NO_ID_WORDS = (
    "unknown, unk, not known, not available, not recorded, not given, no id, na, none, null, nan, "
    "nil, missing, blank, empty, anonymous, anonymised, anonymized, anon, tbd, tbc, xx, xxx, xxxx, "
    "nd, nr, ka, unbekannt, inconnu, inconnue, desconocido, desconhecido, sconosciuto, onbekend, "
    "nvt, brak, nieznany, bilinmiyor, неизвестно, нет, 미상, 없음, 不明, 未知, 不详, 无, 無, なし, "
    "ditto, same as above, idem, 同上, 상동"
)
_NOBODYS_NAMES = (
    "case, id, no, nr, patient, pat, pt, subject, study, exam, polyp, lesion, view, frame, image, "
    "images, img, im, pic, photo, still, crop, clip, video, vid, seq, scan, capture, copy, train, "
    "val, test, demo, synthetic, colon, nbi, bli, lci, fice, wl, wli, zoom, adenoma, hyperplastic, "
    "serrated, cancer, ad, ta, tva, hp, ssl, ssa, jpg, jpeg, png, bmp, tif, tiff, dcm, mp, avi"
)
_HEX_CODE = re.compile(r"[0-9a-f]{8,}(-[0-9a-f]{4,})*", re.IGNORECASE)
_WORD = re.compile(r"[^\W\d_]+")
_SHARED_BY = 10
"""A word in the case ids of this many patients, such as a hospital's, points to none of them."""
_SPREADSHEET_ERROR = re.compile(r"#[¡¿]?[^\W\d_]\D*(/0)?[!?]?|err:\d{3}")
_PIECE = re.compile(r"\d+|[^\W\d_]+")
_MOST_PIECES = 8
_SHORTEST_TELLING = 4
"""A shorter patient id turns up inside other text by chance."""
SHORTEST_UNMISTAKABLE = 6
"""Nor is a shorter one sure to be meant where a date or another number spells it."""


def key(spelling: str) -> str:
    """Equal for two spellings of one id or name: case, width and extra spaces do not count.

    >>> key(" Ｐ001 ") == key("p001")
    True
    """
    return " ".join(unicodedata.normalize("NFKC", spelling).casefold().split())


def stated(cell: str | None) -> str | None:
    """The id that a cell gives. None for a blank, `unknown`, `?`, `#REF!` and their like."""
    if cell is None or _SPREADSHEET_ERROR.fullmatch(key(cell)) or _signs(cell) in _NO_IDS:
        return None
    return unicodedata.normalize("NFC", cell).strip()


def likeness(spelling: str) -> str:
    """Equal for ids that may be one, since they differ only in punctuation or leading zeros.

    A short id keeps its parts apart, as 1-12 is not 11-2.

    >>> likeness("0012345678") == likeness("12-345-678")
    True
    """
    whole = _signs(spelling).lstrip("0")
    if whole.isdigit() and len(whole) >= SHORTEST_UNMISTAKABLE:
        return whole
    return "-".join(piece.lstrip("0") or "0" for piece in _PIECE.findall(key(spelling)))


class PatientIds:
    """Finds a study's patient ids inside other text, however they are punctuated there."""

    def __init__(self, patient_ids: Iterable[str]) -> None:
        self._known = {_signs(each).lstrip("0") for each in patient_ids}

    def told_by(self, case_id: str, own: str | None) -> bool:
        """Whether a case's id gives away its `own` patient's id, or beyond doubt another's."""
        if own is not None:
            pairs = [(key(own), key(case_id)), (_signs(own).lstrip("0"), _signs(case_id))]
            if any(len(part) >= _SHORTEST_TELLING and part in whole for part, whole in pairs):
                return True
        return any(len(found) >= SHORTEST_UNMISTAKABLE for found, _, _ in self._within(case_id))

    def removed_from(self, text: str) -> str:
        """Free text, such as a reason or a comment, with "[patient id]" in place of each."""
        kept, done = "", 0
        for found, start, end in self._within(text):
            if start >= done and (len(found) >= _SHORTEST_TELLING or not found.isdigit()):
                kept, done = f"{kept}{text[done:start]}[patient id]", end
        return kept + text[done:]

    def _within(self, text: str) -> Iterator[tuple[str, int, int]]:
        """Each id that whole runs of letters and digits spell, and its place. Longest first."""
        pieces = [(key(piece[0]), *piece.span()) for piece in _PIECE.finditer(text)]
        for first, (_, start, _) in enumerate(pieces):
            found, spelt = [], ""
            for piece, _, end in pieces[first : first + _MOST_PIECES]:
                spelt = (spelt + piece).lstrip("0")
                if len(spelt) > 1 and spelt in self._known:
                    found.append((spelt, start, end))
            yield from reversed(found)


def telling(cases: Sequence[tuple[str, str, str | None]], patient_ids: Iterable[str]) -> set[str]:
    """Of (case id, file name, patient id), the case ids that may say who a patient is.

    Such an id holds a patient's id, or a word that may be a name: one that is written like a
    name, or that stands in the case's file name too.

    >>> telling([("smith_1", "smith_1.jpg", None), ("img_2", "img_2.jpg", None)], [])
    {'smith_1'}
    """
    known, found = PatientIds(patient_ids), set()
    uses: dict[str, list[tuple[str, str | None]]] = defaultdict(list)
    for case_id, file_name, own in cases:
        if known.told_by(case_id, own):
            found.add(case_id)
        for word in _WORD.findall(_HEX_CODE.sub(" ", case_id)):
            if (len(word) > 1 or not word.isascii()) and (lower := key(word)) not in _PLAIN_WORDS:
                like_a_name = not word.isascii() or (word[0].isupper() and not word.isupper())
                if like_a_name or lower in key(file_name):
                    uses[lower].append((case_id, own))
    for used in uses.values():
        if len({own for _, own in used if own}) < _SHARED_BY:
            found.update(case_id for case_id, _ in used)
    return found


def _signs(text: str) -> str:
    """Its letters and digits alone."""
    return "".join(_PIECE.findall(key(text)))


_NO_IDS = {"", *map(_signs, _NO_ID_WORDS.split(","))}
_PLAIN_WORDS = set(_NOBODYS_NAMES.split(", "))
