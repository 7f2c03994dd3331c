"""A small synthetic study with a real model, trained once for the whole test run."""

import os
import shutil
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from filelock import FileLock

from niceai.imaging.synthetic import draw_frame, typical_look
from niceai.model.weights import NoWeights
from niceai.nice import CATEGORIES
from niceai.store import transfer
from niceai.store.files import SQLITE_FILE
from niceai.study.actor import SYSTEM, Role
from niceai.study.workspace import DATABASE_SETTING, Study, open_study
from tests import builders, postgres
from tests.needs import skip_outside_ci

SIZES = {"A": 30, "B": 40, "C": 24}
FRAME = (320, 240)


def populate(study, sizes=SIZES):
    """Cases A-000, B-000 and so on: even ones adenomas, one a patient, all but A's read thrice."""
    readers = [builders.add_user(study, f"reader-{number}") for number in (1, 2, 3)]
    rng = np.random.default_rng(0)
    with study.write():
        for dataset, size in sizes.items():
            for number in range(size):
                seed, adenoma = 1000 * ord(dataset) + number, number % 2 == 0
                look = typical_look(adenoma=adenoma, seed=seed)
                frame = draw_frame(look, seed=seed, size=FRAME)
                case = builders.add_case(
                    study,
                    dataset,
                    pixels=frame.pixels,
                    box=frame.box,
                    histology="adenoma" if adenoma else "hyperplastic",
                    case_id=f"{dataset}-{number:03}",
                    patient_id=f"patient-{seed}",
                )
                hidden = np.array([getattr(look, category) for category in CATEGORIES])
                for reader in readers if dataset != "A" else ():
                    grades = np.clip(np.round(rng.normal(hidden, 0.4)), 1, 5).astype(int)
                    builders.add_read(study, case, reader, grades.tolist(), box=frame.box)
    return readers


def train(study, *args, **options):
    from niceai.study.modelling import training  # Late: most tests run without the ai extra.

    try:
        return training.train(study, SYSTEM, *args, **options)
    except NoWeights as error:
        skip_outside_ci(str(error))


def copy_of(folder, target):
    return open_study(_copy(folder, target))


def _copy(folder, target):
    """Weights and cached features are replaced, never changed, so a copy can link to them."""

    def copy(source, to):
        changes = Path(source).name.startswith((SQLITE_FILE, DATABASE_SETTING))
        return shutil.copy(source, to) if changes else os.link(source, to)

    return shutil.copytree(folder, target, copy_function=copy)


@pytest.fixture(scope="session")
def trained_folder(tmp_path_factory):
    """Do not change it. A, B and C are open, approved and scored by `default-1`, on SQLite.

    Its users are coordinator, reader-1 to reader-3 and guest, with `builders.PASSWORD`.
    """
    from niceai.study.modelling import scoring

    base = tmp_path_factory.getbasetemp()
    shared = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
    folder = shared / "trained"
    with FileLock(shared / "trained.lock"):
        if not folder.exists():
            study = open_study(tmp_path_factory.mktemp("training"))
            populate(study)
            builders.add_user(study, "coordinator", Role.COORDINATOR)
            builders.add_user(study, "guest", Role.GUEST)
            train(study)
            scoring.predict(study, SYSTEM)
            for dataset in SIZES:
                builders.set_phase(study, dataset, "open", approved=True)
            study.close()
            study.folder.rename(folder)
    return folder


@pytest.fixture(scope="session")
def trained_template(trained_folder, tmp_path_factory):
    """`trained_folder` on the same kind of database as `study`, and that database's name."""
    copied = copy_of(trained_folder, tmp_path_factory.mktemp("template") / "study")
    with postgres.database_for(copied.folder) as name:
        with closing(copied), closing(Study(copied.folder)) as moved:
            if name:
                transfer.copy(copied.database, moved.database)
        if name:
            (copied.folder / SQLITE_FILE).unlink()
        yield copied.folder, name


@pytest.fixture
def trained(trained_template, tmp_path):
    """This test's own copy of `trained_folder`, on the same kind of database as `study`."""
    original, template = trained_template
    folder = _copy(original, tmp_path / "trained")
    with postgres.database_for(folder, template), closing(open_study(folder)) as study:
        yield study
