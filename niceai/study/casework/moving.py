"""Moving cases between datasets, with who has seen them and whether they are approved."""

from collections import Counter
from collections.abc import Collection, Mapping

from sqlalchemy import select, update

from niceai.errors import UserError, some
from niceai.store.tables import Blindfold, Case, Dataset, Exposure, KeptBlind
from niceai.study import access
from niceai.study.actor import Actor, require_coordinator
from niceai.study.blinding import DatasetAccess, Material, Phase
from niceai.study.unchecked import audit, dataset_rows, exposures
from niceai.study.workspace import Study


def move_cases(study: Study, user: Actor, moves: Mapping[str, str], method: str) -> int:
    """Put each alias in its dataset. `method` tells the audit log how they were chosen.

    A dataset is approved afterwards if all that it then holds was approved before.
    """
    require_coordinator(user, "move cases")
    with study.write() as session:
        targets = {
            name: dataset_rows.ensure(session, user, name) for name in sorted({*moves.values()})
        }
        stored = session.execute(select(Case.id, Case.alias, Case.dataset_id, Case.corrected)).all()
        moving = [
            (case, targets[moves[case.alias]])
            for case in stored
            if case.alias in moves and case.dataset_id != targets[moves[case.alias]].id
        ]
        by_id = {dataset.id: dataset for dataset in session.scalars(select(Dataset))}
        routes = Counter((by_id[case.dataset_id], target) for case, target in moving)
        require_setup(study, user, {dataset.name for route in routes for dataset in route})
        filled = {case.dataset_id for case in stored}
        approvals = {
            target: (target.approved or target.id not in filled)
            and all(source.approved for source, to in routes if to is target)
            for _, target in routes
        }
        for target, approved in approvals.items():
            dataset_rows.set_approved(session, user, target, approved)
        for (source, target), count in routes.items():
            # Somebody who has seen a case's histology still knows it in its new dataset.
            for seen in session.scalars(select(Exposure).filter_by(dataset_id=source.id)).all():
                exposures.expose(
                    session, user, [seen.user_id], target.id, [Material(seen.material)]
                )
            for kept in session.scalars(select(KeptBlind).filter_by(dataset_id=source.id)).all():
                session.merge(KeptBlind(dataset_id=target.id, user_id=kept.user_id))
            after = {"from": source.name, "cases": count, "how": method}
            audit.record(session, user, "patients assigned", dataset_id=target.id, after=after)
        if moving:
            # Or importing the same sheet again would move them back.
            by_hand = [] if method == "import" else ["dataset"]
            rows = [
                {
                    "id": case.id,
                    "dataset_id": target.id,
                    "corrected": sorted({*case.corrected, *by_hand}),
                }
                for case, target in moving
            ]
            session.execute(update(Case), rows)
        for case, target in moving:
            audit.record(session, user, "case moved", dataset_id=target.id, case_pk=case.id)
    return len(moving)


def require_setup(study: Study, user: Actor, involved: Collection[str]) -> list[DatasetAccess]:
    """Raise `UserError` unless cases can move to and from all these datasets."""
    permits = access.require(study, user, sorted(involved), Material.IMAGES)
    movable = in_setup(study, user)
    if started := [permit.name for permit in permits if permit.name not in movable]:
        raise UserError(
            "Cases move only between datasets that are in the setup phase and in no assisted "
            f"round, which rules out {some(started)}."
        )
    return permits


def in_setup(study: Study, user: Actor) -> list[str]:
    """The datasets that cases can move to and from."""
    with study.read() as session:
        in_round = set(session.scalars(select(Blindfold.dataset_id)))
    permits = access.permits(study, user).values()
    return [p.name for p in permits if p.phase is Phase.SETUP and p.dataset_id not in in_round]
