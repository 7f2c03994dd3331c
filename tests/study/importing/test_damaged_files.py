"""However a file is damaged, the user gets a message and never a traceback."""

import contextlib
import json
import random

import pandas as pd
import pytest

from niceai.errors import UserError
from niceai.formats.spreadsheet import to_xlsx
from niceai.study.actor import SYSTEM
from niceai.study.importing.cases import CaseOptions, import_cases
from niceai.study.importing.grades import GradeOptions, import_grades
from niceai.study.importing.upload import Upload
from tests import builders
from tests.pictures import pixels, png, saved, zipped

ROUNDS = 25
TABLE = b"case_id,image,dataset,size,date,x,y,width,height\nc1,1.png,B,4,2024-01-31,1,2,30,20\n"
GRADES = b"case_id,reader,surface_type1,x,y,width,height,revision,seconds\nc0,r,3,1,2,30,20,1,4.5\n"
COCO = {
    "images": [{"id": 1, "file_name": "1.png", "width": 96, "height": 64}],
    "annotations": [{"id": 1, "image_id": 1, "category_id": 1, "bbox": [24, 16, 48, 16]}],
    "categories": [{"id": 1, "name": "adenoma"}],
}
FILES = {
    "t.csv": TABLE,
    "t.xlsx": to_xlsx(pd.DataFrame({"image": ["1.png"]})),
    "t.json": json.dumps(COCO).encode(),
    "1.txt": b"0 0.5 0.375 0.5 0.25\n",
    "2.jpg": saved(pixels(2), "JPEG"),
    "2.tif": saved(pixels(2, (8, 8)), "TIFF"),
    "in.zip": zipped({"2.png": png(2, (8, 8)), "t.csv": b"image\n2.png"}),
}
DEBRIS = (b"", b",", b'"', b"\n", b"-", b"9" * 25, b"e999", b"\0", b"\xff", b"/", b"[]", b"null")


def damaged(content):
    chance = random.Random(0)
    for _ in range(ROUNDS):
        at = chance.randrange(len(content))
        debris = chance.choice(DEBRIS)
        yield content[:at] + debris + content[at + chance.choice((0, 1, len(debris), 9999)) :]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", FILES)
def test_cases(study, name):
    refused = 0
    for content in damaged(FILES[name]):
        try:
            upload = Upload.of_files({name: content, "1.png": png(1)})
            refused += bool(
                import_cases(study, SYSTEM, upload, CaseOptions(skip_bad=True)).problems
            )
        except UserError:
            refused += 1
    assert refused


def test_grades(study):
    builders.add_case(study, case_id="c0")
    imported = 0
    for content in damaged(GRADES):
        with contextlib.suppress(UserError):
            options = GradeOptions(skip_bad=True)
            imported += len(import_grades(study, SYSTEM, content, "g.csv", options).reads)
    assert 0 < imported < ROUNDS
