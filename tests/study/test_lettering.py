import time

import numpy as np
import pytest
from sqlalchemy import select

from niceai.errors import UserError
from niceai.imaging import lettering as finder
from niceai.imaging.decode import decode
from niceai.store.tables import Case, Image, Task
from niceai.study import access, datasets, image_review, images, jobs, lettering, meeting
from niceai.study.actor import SYSTEM, NotAllowed
from niceai.study.boxing import frames
from niceai.study.reading import assignments, queue
from niceai.study.unchecked import awaiting_check
from tests import builders
from tests.imaging.dicoms import dicom
from tests.imaging.lettered import lettered, part, tissue
from tests.pictures import saved
from tests.study.unchecked_frames import add_frame


def pixels_of(study, case):
    return images.of_case(study, SYSTEM, case.alias).pixels()


def waiting(study):
    with study.read() as session:
        return awaiting_check.dataset_ids(session)


def test_lettering_is_painted_out_and_only_its_place_is_kept(study):
    frame, line = lettered(tissue())
    case = add_frame(study, frame)
    images.of_case(study, SYSTEM, case.alias).jpeg()
    lettering.finish(study, SYSTEM, ["C"])
    assert not part(pixels_of(study, case), line).any()
    assert not list(study.cache.rglob("*.jpg"))
    with study.read() as session:
        [(box,)] = session.scalar(select(Image.lettering)).values()
    assert all(isinstance(edge, int) for edge in box)


def test_an_approval_from_before_the_check_counts_only_after_it(study, guest):
    frame, line = lettered(tissue())
    case = add_frame(study, frame)
    builders.set_phase(study, "C", "open", approved=True)
    with pytest.raises(access.HeldBack, match="lettering"):
        images.of_case(study, guest, case.alias)
    assert not access.permits(study, SYSTEM)["C"].approved
    lettering.check_all(study, SYSTEM)
    assert not part(images.of_case(study, guest, case.alias).pixels(), line).any()


def test_paint_on_a_polyp_withdraws_an_earlier_approval(study):
    frame, line = lettered(tissue())
    add_frame(study, frame, box=line)
    builders.set_phase(study, "C", "open", approved=True)
    lettering.check_all(study, SYSTEM)
    assert not access.permits(study, SYSTEM)["C"].approved
    datasets.approve(study, SYSTEM, "C")
    assert access.permits(study, SYSTEM)["C"].approved


def test_an_image_with_no_lettering_keeps_its_key_and_pixels(study):
    case = add_frame(study, tissue())
    before = images.of_case(study, SYSTEM, case.alias).key
    lettering.finish(study, SYSTEM, ["C"])
    assert not waiting(study)
    assert images.of_case(study, SYSTEM, case.alias).key == before
    assert np.array_equal(pixels_of(study, case), tissue())


def test_the_key_of_an_untouched_copy_is_the_one_that_was_released():
    assert images.Cleaning().key("a").startswith("3b17de722eebb4f2")


def test_a_line_too_faint_to_find_goes_once_its_layout_is_known(study):
    frame, line = lettered(tissue(9), colour=(205, 122, 100))
    faint = add_frame(study, frame)
    elsewhere = add_frame(study, tissue(8), "B")
    lettering.finish(study, SYSTEM, ["B", "C"])
    assert part(pixels_of(study, faint), line).any()
    for seed in range(3):
        add_frame(study, lettered(tissue(seed))[0])
    lettering.finish(study, SYSTEM, ["C"])
    assert not part(pixels_of(study, faint), line).any()
    assert np.array_equal(pixels_of(study, elsewhere), tissue(8))


def test_a_stored_image_in_wrong_colours_gets_a_new_key_and_keeps_its_size(study):
    twelve_bits = np.rint(tissue() * (4095 / 255)).astype(np.uint16)
    case = add_frame(study, tissue(), content=dicom(twelve_bits, bits=16, PixelAspectRatio=[3, 4]))
    before = images.of_case(study, SYSTEM, case.alias).key
    lettering.finish(study, SYSTEM, ["C"])
    assert images.of_case(study, SYSTEM, case.alias).key != before
    assert np.array_equal(pixels_of(study, case), tissue())


def test_a_missing_original_is_named_stays_unchecked_and_stops_no_other(study):
    lost = add_frame(study, tissue())
    frame, line = lettered(tissue(1))
    whole = add_frame(study, frame)
    images.of_case(study, SYSTEM, lost.alias).original.unlink()
    with pytest.raises(UserError, match=f"cannot be checked for lettering: {lost.alias}. Import"):
        lettering.finish(study, SYSTEM, ["C"])
    assert waiting(study) == {lost.dataset_id}
    assert not part(pixels_of(study, whole), line).any()
    study.originals.put(saved(tissue()))
    lettering.finish(study, SYSTEM, ["C"])
    assert not waiting(study)


def test_an_excluded_case_holds_up_nothing_and_its_unchecked_image_reaches_no_guest(study, guest):
    lost, whole = add_frame(study, tissue()), add_frame(study, tissue(1))
    images.of_case(study, SYSTEM, lost.alias).original.unlink()
    builders.set_phase(study, "C", "open")

    def exclude(reason):
        with study.write() as session:
            session.get_one(Case, lost.id).excluded = reason

    exclude("Its file is lost")
    datasets.approve(study, SYSTEM, "C")
    assert not image_review.gallery(study, SYSTEM, "C").awaited
    assert images.of_case(study, guest, whole.alias).jpeg()
    with pytest.raises(UserError, match="could not be checked"):
        images.of_case(study, guest, lost.alias)
    study.originals.put(saved(tissue()))
    exclude(None)
    assert not access.permits(study, SYSTEM)["C"].approved
    assert [image.alias for image in image_review.gallery(study, SYSTEM, "C").awaited] == [
        lost.alias
    ]


def test_a_reader_who_is_ahead_of_the_check_gets_no_lettering(study, readers):
    frame, line = lettered(tissue(9), colour=(205, 122, 100))
    faint = add_frame(study, frame)
    for seed in range(3):
        add_frame(study, lettered(tissue(seed))[0])
    elsewhere = add_frame(study, tissue(8), "B")
    assignments.assign(study, SYSTEM, "C", [readers[0].name])
    with study.read() as session:
        token = session.scalar(select(Task.token).filter_by(case_pk=faint.id))
    # Only the frames that were checked with it can tell of so faint a line.
    assert not part(queue.clean_copy(study, readers[0], token).pixels(), line).any()
    assert waiting(study) == {elsewhere.dataset_id}


@pytest.mark.parametrize("screen", ["meeting", "agreement", "boxing"])
def test_nor_does_any_other_screen_show_a_reader_lettering(study, coordinator, readers, screen):
    frame, line = lettered(tissue())
    case = add_frame(study, frame)
    assignments.assign(study, SYSTEM, "C", [readers[0].name], boxes_only=screen == "boxing")
    if screen == "boxing":
        jpeg = frames.image(study, readers[0], "C", case.alias)
    else:
        builders.set_phase(study, "C", "adjudicating")
        if screen == "meeting":  # The chair's screen is the room's.
            jpeg = meeting.meeting_case(study, coordinator, case.alias).image.jpeg()
        else:
            jpeg = images.of_case(study, readers[0], case.alias).jpeg()
    assert part(decode(jpeg), line).max() < 16


def test_an_open_dataset_shows_readers_its_images_once_they_are_checked(study, readers):
    case = add_frame(study, tissue())
    builders.set_phase(study, "C", "open")
    with pytest.raises(access.HeldBack, match="lettering"):
        images.of_case(study, readers[0], case.alias)
    lettering.check_all(study, SYSTEM)
    assert images.of_case(study, readers[0], case.alias).jpeg()


def test_a_detector_that_fails_releases_nothing(study, monkeypatch):
    case = add_frame(study, tissue())
    monkeypatch.setattr(finder, "text_map", None)
    with pytest.raises(TypeError):
        lettering.finish(study, SYSTEM, ["C"])
    assert waiting(study) == {case.dataset_id}


def test_it_runs_in_the_background_once_and_only_when_needed(study, coordinator, guest):
    assert not lettering.start(study, coordinator)
    frame, line = lettered(tissue())
    case = add_frame(study, frame)
    with pytest.raises(NotAllowed):
        lettering.start(study, guest)
    assert lettering.start(study, coordinator)
    lettering.start(study, coordinator)
    while (status := jobs.status(study, coordinator, lettering.JOB)).active:
        time.sleep(0.1)
    assert status.state is jobs.JobState.DONE
    assert not part(pixels_of(study, case), line).any()
