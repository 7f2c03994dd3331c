"""Long work in a process of its own, which shows progress and survives a closed tab."""

import subprocess
import sys
import threading
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from niceai.errors import UserError
from niceai.store.tables import Job, now
from niceai.study.actor import Actor, require_coordinator
from niceai.study.unchecked import audit
from niceai.study.workspace import Study

SILENCE = timedelta(seconds=30)
"""A worker reports every second; one that has not for this long was killed."""
_LATELY = timedelta(hours=1)
# Ctrl+C in the server's terminal must not reach the work.
if sys.platform == "win32":
    _APART: dict[str, Any] = {
        "creationflags": subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.IDLE_PRIORITY_CLASS
    }
else:
    _APART: dict[str, Any] = {"start_new_session": True}


class JobState(StrEnum):
    RUNNING = "running"
    CANCELLING = "cancelling"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"
    INTERRUPTED = "interrupted"
    DISMISSED = "dismissed"
    """It failed or was interrupted, and a coordinator has taken note."""


@dataclass(frozen=True)
class Status:
    state: JobState
    step: str
    done: float
    error: str | None
    number: int
    alive_at: datetime
    """When it last reported, which for a job that has ended is when it ended."""

    @property
    def ended_lately(self) -> bool:
        return not self.active and now() - self.alive_at < _LATELY

    @property
    def active(self) -> bool:
        return self.state in (JobState.RUNNING, JobState.CANCELLING)


def start(
    study: Study, user: Actor, kind: str, work: Callable[..., object], **options: Any
) -> None:
    """Run `work(study, SYSTEM, progress=..., **options)`, one job of a kind at a time.

    `work` is a module's own function and the options are JSON values. Its steps are shown to
    any coordinator, so they tell nothing of a dataset. Starting it again should resume it.
    """
    require_coordinator(user, "start this")
    with study.write() as session:
        if (last := _latest(session, kind)) and _status(last).active:
            raise UserError(f"This is running already ({kind}). Wait for it, or cancel it.")
        name = f"{work.__module__}:{work.__qualname__}"
        job = Job(kind=kind, work=name, options=options, user_id=user.id)
        session.add(job)
        audit.record(session, user, "job started", after=kind)
    command = [sys.executable, "-P", "-m", "niceai.study.worker", str(study.folder), str(job.id)]
    process = subprocess.Popen(
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        errors="replace",
        **_APART,
    )
    threading.Thread(target=_pass_on_errors, args=[process], daemon=True).start()


def _pass_on_errors(process: subprocess.Popen[str]) -> None:
    """Were the job to hold our own stream open, a script that reads it would wait for the job."""
    with process:
        for line in process.stderr or ():
            print(line, end="", file=sys.stderr)


def status(study: Study, user: Actor, kind: str) -> Status | None:
    """Of the latest job of this kind."""
    require_coordinator(user, "follow this")
    with study.read() as session:
        job = _latest(session, kind)
        return _status(job, user) if job else None


def cancel(study: Study, user: Actor, kind: str) -> None:
    require_coordinator(user, "cancel this")
    with study.write() as session:
        if (job := _latest(session, kind)) and _status(job).active:
            job.state = JobState.CANCELLING.value
            audit.record(session, user, "job cancelled", after=kind)


def dismiss(study: Study, user: Actor, kind: str) -> None:
    """Stop saying that the latest job of this kind went wrong."""
    require_coordinator(user, "dismiss this")
    with study.write() as session:
        if (job := _latest(session, kind)) and not _status(job).active:
            job.state = JobState.DISMISSED.value


def _latest(session: Session, kind: str) -> Job | None:
    return session.scalar(select(Job).filter_by(kind=kind).order_by(Job.id.desc()).limit(1))


def _status(job: Job, user: Actor | None = None) -> Status:
    state = JobState(job.state)
    if state in (JobState.RUNNING, JobState.CANCELLING) and now() - job.alive_at > SILENCE:
        state = JobState.INTERRUPTED
    # An error can name cases, so it goes only to the one who started the work.
    theirs = user is not None and (user.is_system or user.id == job.user_id)
    return Status(state, job.step, job.done, job.error if theirs else None, job.id, job.alive_at)
