import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from niceai.box import Box, median_box

boxes = st.builds(Box, *[st.integers(0, 12)] * 2, *[st.integers(1, 12)] * 2)
seeded = settings(derandomize=True, deadline=None)


def pixels(box):
    mask = np.zeros((24, 24), bool)
    if box:
        mask[box.y : box.bottom, box.x : box.right] = True
    return mask


@seeded
@given(boxes, boxes)
def test_overlap_and_iou_match_counting_pixels(a, b):
    assert (pixels(a.overlap(b)) == (pixels(a) & pixels(b))).all()
    assert a.iou(b) == (pixels(a) & pixels(b)).sum() / (pixels(a) | pixels(b)).sum()


@seeded
@given(boxes)
def test_a_drag_in_any_direction_gives_the_same_box(box):
    for x1, x2 in ((box.x, box.right), (box.right, box.x)):
        for y1, y2 in ((box.y, box.bottom), (box.bottom, box.y)):
            assert Box.from_corners(x1 + 0.4, y1 - 0.4, x2, y2) == box


@seeded
@given(st.lists(boxes, min_size=1, max_size=4))
def test_the_median_holds_what_all_boxes_share_and_exists_only_then(drawn):
    shared = np.logical_and.reduce([pixels(box) for box in drawn])
    median = median_box(drawn)
    assert (median is not None) == shared.any()
    assert pixels(median)[shared].all()
