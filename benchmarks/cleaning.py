"""What the clean copy removes and what it keeps, on the BKAI-IGH NeoPolyp frames.

    python -m benchmarks.cleaning ../shared/data

The check uses nothing that the cleaner finds. All these frames have the date at the top left and
one circular field of view, whose place was read off their median.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

from niceai.imaging.clean import clean
from niceai.imaging.decode import decode

DATE = np.s_[:70, :130]
WRITTEN, BLACK = 100, 8
CENTRE, RADIUS, LAST_ROW = (480, 640), 626, 958


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    rows, columns = np.ogrid[:1024, :1280]
    field = (np.hypot(rows - CENTRE[0], columns - CENTRE[1]) <= RADIUS) & (rows <= LAST_ROW)
    cases = pd.read_csv(data / "neopolyp" / "cases.csv")
    dated = gone = fields = boxes = within = 0
    for name, polyps in cases.groupby("image"):
        original = decode((data / "neopolyp" / name).read_bytes())
        cleaned = clean(original)
        red, green, blue = np.moveaxis(original != cleaned, 2, 0)
        changed = red | green | blue
        inside = changed & field[: len(changed)]
        if original[DATE].max() > WRITTEN:
            dated += 1
            gone += int(cleaned[DATE].max() <= BLACK)
        fields += int(inside.any())
        for box in polyps.itertuples():
            area = np.s_[box.y : box.y + box.height, box.x : box.x + box.width]
            boxes += int(changed[area].any())
            within += int(inside[area].any())
    crops = [decode(path.read_bytes()) for path in (data / "mesejo" / "images").iterdir()]
    whole = sum(np.array_equal(crop, clean(crop)) for crop in crops)
    print(f"Frames: {cases['image'].nunique()}, with a date: {dated}, date gone: {gone}")
    print(f"Frames with a pixel changed inside the field of view: {fields}")
    print(f"Boxes: {len(cases)}, with a pixel changed: {boxes}, inside the field of view: {within}")
    print(f"Tight crops: {len(crops)}, left whole: {whole}")


if __name__ == "__main__":
    main()
