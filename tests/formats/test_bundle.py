import unicodedata

import pytest

from niceai.errors import UserError
from niceai.formats import bundle
from niceai.formats.bundle import Bundle, NotFound
from tests.pictures import zipped

NAMES = (
    "s/images/a.JPG",
    "s/images/용종 1.png",
    "s/ad/1.jpg",
    "s/hp/1.jpg",
    "s/hp/2.jpg",
    "s/flat.jpg",
)


def find(stated):
    decomposed = {unicodedata.normalize("NFD", name): b"x" for name in NAMES}
    return Bundle.of_files({"s.zip": zipped(decomposed)}).find(stated, "s/cases.csv", (".jpg",))


@pytest.mark.parametrize(
    ("stated", "found"),
    [
        ("images/a.JPG", "s/images/a.JPG"),
        (r".\Images\A.jpg", "s/images/a.JPG"),
        (r"C:\Users\Public\study\images\용종 1.png", "s/images/용종 1.png"),
        ("a", "s/images/a.JPG"),
        (r"D:\old\hp\1.jpg", "s/hp/1.jpg"),
        ("images/flat.jpg", "s/flat.jpg"),
    ],
)
def test_a_path_finds_its_file(stated, found):
    assert find(stated) == found


@pytest.mark.parametrize(
    ("stated", "cause"),
    [
        ("1.jpg", "could be any of s/ad/1.jpg, s/hp/1.jpg"),
        ("ad/2.jpg", r"not found \(there is s/hp/2.jpg\)"),
        ("b.jpg", "not found"),
        ("/", "not found"),
    ],
)
def test_no_other_file_is_taken_in_its_place(stated, cause):
    with pytest.raises(NotFound, match=cause):
        find(stated)


def test_an_upload_reaches_nothing_outside_itself(tmp_path, monkeypatch):
    (tmp_path / "outside.jpg").write_bytes(b"x")
    (tmp_path / "inner").mkdir()
    monkeypatch.chdir(tmp_path / "inner")
    (tmp_path / "inner" / "s.zip").write_bytes(zipped({"cases.csv": b""}))
    for files in (
        Bundle.of_files({"cases.csv": b""}),
        Bundle.of_path(tmp_path / "inner" / "s.zip"),
    ):
        for stated in ("../outside.jpg", r"..\outside.jpg", str(tmp_path / "outside.jpg")):
            with pytest.raises(NotFound):
                files.find(stated, "cases.csv", ())
    with pytest.raises(UserError, match="leads out of it"):
        Bundle.of_files({"s.zip": zipped({"a/../../outside.jpg": b"x"})})


def test_clutter_is_passed_over():
    clutter = ("__MACOSX/._a.jpg", "._a.jpg", ".DS_Store", "x/Thumbs.db", "desktop.ini", "~$t.xlsx")
    assert Bundle.of_files({"s.zip": zipped(dict.fromkeys((*clutter, "a.jpg"), b"x"))}).names == [
        "a.jpg"
    ]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("용종.jpg", "cp949"),
        ("용종.jpg", "utf-8"),
        ("lésion_1.jpg", "cp850"),
        ("Größe.jpg", "cp437"),
        ("lésion_1.jpg", "cp1252"),
        ("полип_1.jpg", "cp866"),
        ("léze_č1.jpg", "cp852"),
        ("息肉1.jpg", "gbk"),
        ("аденома.jpg", "cp866"),
        ("ポリープ.jpg", "cp932"),
    ],
)
def test_names_in_a_zip_that_does_not_state_their_encoding(text, encoding):
    name = text.encode(encoding)
    content = zipped({"Q" * len(name): b"x"}).replace(b"Q" * len(name), name)
    assert Bundle.of_files({"s.zip": content}).names == [text]


def test_a_zip_is_refused_before_it_expands(monkeypatch):
    monkeypatch.setattr(bundle, "FREE_EXPANSION_BYTES", 1000)
    with pytest.raises(UserError, match="100 times its size"):
        Bundle.of_files({"s.zip": zipped({"a.bmp": bytes(1_000_000)})})
    with pytest.raises(UserError, match="cut short"):
        Bundle.of_files({"s.zip": zipped({"a.jpg": b"x"})[:-10]})


def test_a_zip_of_too_many_files_is_refused_before_they_are_listed(monkeypatch):
    monkeypatch.setattr("zipfile.ZIP_FILECOUNT_LIMIT", 2)
    content = zipped({f"{n}.jpg": b"x" for n in range(5)})
    assert len(Bundle.of_files({"s.zip": content}).names) == 5
    monkeypatch.setattr(bundle, "MAX_FILES", 4)
    monkeypatch.setattr("zipfile.ZipFile", None)
    with pytest.raises(UserError, match="limit of 4 files"):
        Bundle.of_files({"s.zip": content})
