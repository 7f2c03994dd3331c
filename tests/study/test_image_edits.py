import numpy as np
import pytest

from niceai.box import Box
from niceai.errors import UserError
from niceai.imaging.decode import decode
from niceai.imaging.synthetic import Look, draw_frame
from niceai.study import access, datasets, image_edits, image_review, images, lettering
from niceai.study.actor import SYSTEM
from niceai.study.casework import moving
from niceai.study.image_review import Finding
from tests.imaging.lettered import lettered, part, tissue
from tests.pictures import png, saved
from tests.study.unchecked_frames import add_frame, bring

AREA = Box(10, 10, 20, 8)


def blacked(study, dataset):
    aliases = [image.alias for image in image_review.gallery(study, SYSTEM, dataset).images]
    copies = images.of_cases(study, SYSTEM, aliases).values()
    return sorted((copy.width, not part(copy.pixels(), AREA).any()) for copy in copies)


def test_a_layouts_black_out_covers_its_size_in_its_dataset_and_later_imports(study, coordinator):
    alike = bring(study, "B", png(1), png(2), png(3, (80, 60))).of_size((96, 64))
    bring(study, "C", png(4))
    assert image_edits.black_out(study, coordinator, alike, [AREA], whole_layout=True) == 2
    assert image_edits.black_out(study, coordinator, alike, [AREA], whole_layout=True) == 0
    gallery = bring(study, "B", png(5))
    assert blacked(study, "B") == [(80, False), (96, True), (96, True), (96, True)]
    assert blacked(study, "C") == [(96, False)]
    assert image_edits.clear_areas(study, coordinator, gallery, whole_layout=True) == 3
    assert not any(is_black for _, is_black in blacked(study, "B"))


def test_images_that_have_moved_are_not_changed(study, coordinator):
    shown = bring(study, "New", png(1), png(2))
    moving.move_cases(study, coordinator, {shown.images[0].alias: "A"}, method="by hand")
    with pytest.raises(UserError, match="has left dataset New"):
        image_edits.black_out(study, coordinator, shown, [AREA], whole_layout=True)
    assert blacked(study, "A") == blacked(study, "New") == [(96, False)]


def test_a_black_out_replaces_the_key_and_all_that_was_cached(study, coordinator):
    shown = bring(study, "B", png(1))
    old = images.of_case(study, coordinator, shown.images[0].alias)
    assert old.jpeg() != old.thumbnail()
    image_edits.black_out(study, coordinator, shown, [AREA])
    assert not list(study.cache.rglob("*.jpg"))
    new = images.of_case(study, coordinator, shown.images[0].alias)
    assert new.key != old.key
    assert decode(new.jpeg())[11:17, 11:29].max() < 20
    assert np.array_equal(decode(new.png()), new.pixels())


def test_undoing_the_cut_withdraws_approval_and_has_the_image_checked_again(study, coordinator):
    frame = draw_frame(Look(), seed=1, size=(640, 480)).pixels
    frame, line = lettered(np.pad(frame, ((0, 0), (200, 0), (0, 0))), (10, 200))
    shown = bring(study, "B", saved(frame))
    alias = shown.images[0].alias
    lettering.finish(study, coordinator, ["B"])
    datasets.approve(study, coordinator, "B")
    image_edits.set_cut(study, coordinator, shown, False)
    assert part(images.of_case(study, coordinator, alias).pixels(), line).any()
    assert not access.permits(study, coordinator)["B"].approved
    lettering.finish(study, coordinator, ["B"])
    assert not part(images.of_case(study, coordinator, alias).pixels(), line).any()


def test_restored_tissue_is_not_painted_again_and_other_lines_stay_painted(study, coordinator):
    def add(seed, *places):
        frame = tissue(seed)
        for at in places:
            frame, _ = lettered(frame, at)
        return add_frame(study, frame).alias

    for seed in range(4):
        add(seed, (20, 30), (20, 200))
    alias = add(4, (20, 30))
    lettering.finish(study, coordinator, ["C"])
    datasets.approve(study, coordinator, "C")
    gallery = image_review.gallery(study, coordinator, "C")
    image = gallery.images[0]
    assert (image.alias, image.finding) == (alias, Finding.BY_LAYOUT)
    lower = [box for box in image.cleaning.lettering if box.y > 100]
    assert image_edits.restore(study, coordinator, gallery.only(image), lower) == 1
    assert not access.permits(study, coordinator)["C"].approved
    add(5, (20, 30), (20, 200))
    lettering.finish(study, coordinator, ["C"])
    pixels = images.of_case(study, coordinator, alias).pixels()
    assert np.array_equal(pixels[100:], tissue(4)[100:])
    assert not pixels[33:45, 20:180].any()
