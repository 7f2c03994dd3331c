"""Work for a job's process to import."""

import os
import time

from niceai.errors import UserError


def leave_pid(study, user, progress, name):
    (study.folder / name).write_text(str(os.getpid()))


def spin(study, user, progress):
    for _ in range(1200):
        progress("Spinning", 0.5)
        time.sleep(0.05)


def fail(study, user, progress):
    raise UserError("Case 7 has no box.")


def die(study, user, progress):
    (study.folder / "dying").touch()
    os._exit(9)


def crash(study, user, progress):
    raise RuntimeError("A fault of ours.")
