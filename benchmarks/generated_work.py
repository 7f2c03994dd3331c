"""What people would have done in the generated study, so that no page is timed empty."""

import time
from contextlib import closing
from pathlib import Path

import numpy as np
from sqlalchemy import select, update

from benchmarks.generated_study import READERS
from niceai.store.tables import Case, Dataset, Trial, User, now
from niceai.study import access, accounts, jobs, lettering, meeting
from niceai.study.actor import SYSTEM, Role
from niceai.study.assisted import trials
from niceai.study.blinding import Material
from niceai.study.evaluation import comparators
from niceai.study.explaining import presentations
from niceai.study.logistic import runs, workspace_cases
from niceai.study.unchecked import user_rows
from niceai.study.workspace import Study, open_study

TRAINEES = ("trainee-1", "trainee-2", "trainee-3")


def stop_lettering_check(workspace: Path) -> None:
    """An import leaves it running, and it would slow whatever is timed next."""
    with closing(open_study(workspace)) as study:
        jobs.cancel(study, SYSTEM, lettering.JOB)
        while (status := jobs.status(study, SYSTEM, lettering.JOB)) and status.active:
            time.sleep(0.1)


def hold_meetings(study: Study) -> None:
    """A consensus on every case, at the median."""
    for dataset in ("B", "C"):
        meeting.accept_together(study, SYSTEM, dataset, tolerance=2, present=READERS)
        for alias in meeting.agenda(study, SYSTEM, dataset).among(*meeting.LEFT):
            case = meeting.meeting_case(study, SYSTEM, alias)
            grades = {category: round(grade) for category, grade in case.median.items()}
            box, frame = case.opinions[0].box, case.opinions[0].frame
            decision = meeting.Decision(grades=grades, box=box, frame=frame, reason="Simulated.")
            meeting.decide(study, SYSTEM, alias, decision, present=READERS)


def train_comparators(study: Study) -> None:
    """Not by `evaluate --train`, which would lock C before it is multiplied."""
    comparators.train(study, SYSTEM, ["classical"])


def add_trainees(study: Study) -> None:
    for name in TRAINEES:
        accounts.add(study, SYSTEM, name, Role.READER)


def answer_round(study: Study) -> None:
    """For the trainees, at random, and straight into the table: turn by turn would take minutes."""
    chance = np.random.default_rng(0)

    def answer(stage: str) -> dict[str, object]:
        diagnosis, confident = trials.DIAGNOSES[chance.integers(2)], bool(chance.integers(2))
        return {stage: diagnosis, f"{stage}_confident": confident, f"{stage}_at": now()}

    with study.write() as session:
        numbers = session.scalars(select(Trial.id).join(User).where(User.name.in_(TRAINEES))).all()
        answers = [{"id": number} | answer("before") | answer("after") for number in numbers]
        session.execute(update(Trial), answers)


def fill_other_pages(study: Study) -> None:
    """A presentation, a run of the logistic study, and for the report a sight of dataset A."""
    with study.read() as session:
        coordinator = user_rows.as_actor(user_rows.named(session, "coordinator"))
        of_c = select(Case.alias).join(Dataset).where(Dataset.name == "C")
        shown = list(session.scalars(of_c.limit(20)))
    access.reveal(study, coordinator, ["A"], *Material)
    presentations.save(study, SYSTEM, "Twenty cases", shown)
    source = runs.FeatureSource(("C",), workspace_cases.DEFAULT_FAMILIES)
    runs.start(study, SYSTEM, source, "published", None)
    while (status := jobs.status(study, SYSTEM, runs.JOB)) and status.active:
        time.sleep(0.2)
