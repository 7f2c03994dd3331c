"""One server for all these tests. Each has a dataset and a reader of its own."""

from dataclasses import dataclass
from itertools import count

import numpy as np
import pytest
from sqlalchemy import select

from benchmarks import harness
from benchmarks.reading_room import ReadingRoom
from niceai.store.tables import Read, Task
from niceai.study import settings
from niceai.study.actor import SYSTEM, Actor, Role
from niceai.study.reading import assignments, queue
from niceai.study.workspace import Study, open_study
from tests import builders

_numbers = count(1)


@pytest.fixture(scope="package")
def served(browser, tmp_path_factory):
    study = open_study(tmp_path_factory.mktemp("reading"))
    builders.add_user(study, "coordinator", Role.COORDINATOR)
    with harness.Server(study.folder) as server:
        yield study, server
    study.close()
    assert "Traceback" not in server.output, server.output


@dataclass
class Job:
    """A dataset whose images are each of one grey, so the screen shows which case it is."""

    study: Study
    server: harness.Server
    dataset: str
    reader: Actor
    greys: dict[int, int]

    @property
    def tokens(self):
        return queue.queue(self.study, self.reader, self.dataset).tokens

    def add_reader(self):
        reader = builders.add_user(self.study, f"reader-{next(_numbers)}")
        assignments.assign(self.study, SYSTEM, self.dataset, [reader.name])
        return reader

    def reads(self):
        """Every stored revision in this dataset, by whomever, oldest first."""
        with self.study.read() as session:
            query = select(Read).where(Read.case_pk.in_(self.greys)).order_by(Read.id)
            return session.scalars(query).all()

    def case_of(self, token):
        with self.study.read() as session:
            return session.scalars(select(Task.case_pk).filter_by(token=token)).one()

    def case_on_screen(self, room):
        room.painted()
        grey = room.page.locator(".room canvas").evaluate(
            "canvas => canvas.getContext('2d').getImageData(1, 1, 1, 1).data[0]"
        )
        return min(self.greys, key=lambda case_pk: abs(self.greys[case_pk] - grey))


@pytest.fixture
def new_job(served):
    study, server = served

    def made(cases=6, size=(640, 480), **rules):
        usual = {"ask_diagnosis": False, "give_imported_box": False, "repeat_share": 0}
        settings.change(study, SYSTEM, **usual | rules)
        number = next(_numbers)
        greys = {}
        for grey in range(40, 40 + 6 * cases, 6):
            pixels = np.full((size[1], size[0], 3), grey, np.uint8)
            pixels[-1, -1] = number  # Or two tests would share an image, and it would get a dot.
            greys[builders.add_case(study, f"D{number}", pixels=pixels).id] = grey
        builders.set_phase(study, f"D{number}", "setup")
        job = Job(study, server, f"D{number}", None, greys)
        job.reader = job.add_reader()
        return job

    return made


@pytest.fixture
def enter(open_page):
    """`enter(job)` gives its reader's room, with the first image painted."""
    errors = []

    def entered(job, **options):
        page = open_page(job.server.url, job.reader.name, **options)
        page.context.on("weberror", lambda error: errors.append(str(error.error)))
        return ReadingRoom(page).open(job.server.url, job.dataset)

    yield entered
    assert errors == []
