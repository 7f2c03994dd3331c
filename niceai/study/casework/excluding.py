"""Leaving cases out of the study, and bringing them back. Their reads are kept."""

from collections.abc import Collection

from niceai.errors import UserError
from niceai.study.actor import Actor, require_coordinator
from niceai.study.unchecked import audit, chosen_cases
from niceai.study.workspace import Study


def exclude(study: Study, user: Actor, aliases: Collection[str], reason: str) -> int:
    """Leave these cases out of reading, training and every figure. Say how many were not yet."""
    if not reason.strip():
        raise UserError("Give a reason. It is kept with the case.")
    return _set_excluded(study, user, aliases, reason.strip())


def include(study: Study, user: Actor, aliases: Collection[str]) -> int:
    """Undo `exclude`, and say for how many cases."""
    if not (changed := _set_excluded(study, user, aliases, None)):
        raise UserError(
            f"No coordinator has excluded {'this case' if len(aliases) == 1 else 'these cases'}. "
            "A meeting's exclusion is undone by revising its consensus."
        )
    return changed


def _set_excluded(study: Study, user: Actor, aliases: Collection[str], reason: str | None) -> int:
    require_coordinator(user, "exclude a case or bring it back")
    action = "case excluded" if reason else "case brought back"
    with study.write() as session:
        found = chosen_cases.by_alias(study, user, session, aliases)
        # One reason for many must not overwrite those that were given case by case.
        if reason and len(found) > 1:
            found = [case for case in found if case.excluded is None]
        changed = [case for case in found if case.excluded != reason]
        for case in changed:
            where = {"dataset_id": case.dataset_id, "case_pk": case.id}
            audit.record(session, user, action, **where, before=case.excluded, after=reason)
            case.excluded = reason
            case.corrected = sorted({*case.corrected, "excluded"})
    return len(changed)
