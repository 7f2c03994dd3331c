import sys

import pytest

from niceai.cli import main
from niceai.study.blinding import Phase
from tests import builders
from tests.pictures import png


@pytest.fixture
def niceai(study, tmp_path, monkeypatch, capsys):
    """Runs `niceai import ...`; gives what it printed, and its error if it failed."""
    (tmp_path / "1.png").write_bytes(png(1))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("niceai.study.lettering.start", lambda *_: False)
    monkeypatch.setattr("os.umask", lambda _: 0)

    def run(*arguments):
        command = ["niceai", "--workspace", str(study.folder), "import", *map(str, arguments)]
        monkeypatch.setattr(sys, "argv", command)
        with pytest.raises(SystemExit) as ended:
            main()
        return "".join(capsys.readouterr()), ended.value.code or None

    return run


def test_questions_are_answered_with_options(niceai, tmp_path):
    (tmp_path / "t.csv").write_text("Bild;histology\n1.png;Lipom\n2.png;TA\n")
    assert "--column" in niceai("cases", "t.csv")[1]
    mapped = ("cases", "t.csv", "--column", "Bild=image", "--dataset", "B")
    error = niceai(*mapped)[1]
    assert "row 3: the image 2.png was not found" in error
    assert "--histology Lipom=CLASS" in error
    printed, error = niceai(*mapped, "--dry-run")
    assert "row 3: bad" in printed
    assert "would stop this import" in error
    answered = (*mapped, "--histology", "Lipom=unknown", "--skip-bad")
    assert "1 to add" in niceai(*answered, "--dry-run")[0]
    printed, error = niceai(*answered)
    assert (printed.splitlines()[0], error) == (
        "Cases: 1 added (dataset B). Bad rows skipped: 1.",
        None,
    )


def test_a_file_of_the_wrong_kind_says_what_to_do(niceai, tmp_path):
    (tmp_path / "g.csv").write_text("image,reader,surface_type1\n1.png,reader-9,3\n")
    assert "no file or folder" in niceai("cases", "nowhere")[1]
    assert "Import it as grades" in niceai("cases", "g.csv")[1]
    assert "Import the cases first" in niceai("grades", "g.csv")[1]
    niceai("cases", "1.png", "--dataset", "Ward 3")
    printed, _ = niceai("grades", "g.csv")
    assert "New readers, without a password: reader-9." in printed
    assert "niceai dataset phase 'Ward 3' open" in printed


def test_nobody_is_told_to_open_a_dataset_that_is_being_read(niceai, study, tmp_path):
    (tmp_path / "g.csv").write_text("image,reader,surface_type1\n1.png,reader-9,3\n")
    niceai("cases", "1.png", "--dataset", "B")
    builders.set_phase(study, "B", Phase.READING)
    printed, _ = niceai("grades", "g.csv")
    assert "Reads: 1 added" in printed
    assert "phase B open" not in printed


def test_the_real_data_comes_in_once(niceai, shared_data):
    folder = shared_data / "neopolyp"
    printed, _ = niceai("cases", folder / "cases.csv")
    assert "891 added (A 513, B 218, C 160)" in printed
    assert "Look-alike images: 6 (0 across datasets)" in printed
    grades = ("grades", folder / "grades_model_labelled.csv")
    assert "1,134 added (B 654, C 480)" in niceai(*grades)[0]
    assert "1,134 unchanged" in niceai(*grades)[0]


def test_a_question_prints_its_options_and_a_change_its_old_and_new_value(niceai, tmp_path):
    (tmp_path / "2.png").write_bytes(png(2))
    (tmp_path / "t.csv").write_text("image,patient,histology\n1.png,p1,TA\n2.png,,HP\n")
    assert "--answer blank-patient=above: The same patient" in niceai("cases", "t.csv")[1]
    printed, _ = niceai("cases", "t.csv", "--answer", "blank-patient=above")
    assert "1 patient, 2 lesions and 2 images." in printed
    (tmp_path / "t.csv").write_text("image,patient,histology\n1.png,p1,TA\n2.png,,SSL\n")
    printed, _ = niceai("cases", "t.csv")
    assert "row 3: histology: HP → SSL" in printed
    assert "as in an earlier import: blank-patient=above" in printed
