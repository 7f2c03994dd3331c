"""The exports that are one table. Cases and grades have the columns that import reads."""

import json
from collections.abc import Iterable
from typing import Any

import pandas as pd
from sqlalchemy import select

from niceai.analysis.lock import Sight
from niceai.box import BOX_COLUMNS
from niceai.errors import NothingYet, some
from niceai.formats.case_table import BY_MEETING
from niceai.nice import CATEGORIES
from niceai.store import queries
from niceai.store.tables import Case, Consensus
from niceai.study import audit_log, questions
from niceai.study.actor import SYSTEM
from niceai.study.blinding import TELLING, Material, Phase
from niceai.study.cases import SCORED_BOX, columns_of, other_columns
from niceai.study.evaluation import locks
from niceai.study.exporting.kind import ExportKind
from niceai.study.exporting.selection import ExportedCases, image_stems
from niceai.study.modelling import models
from niceai.study.modelling import predictions as stored
from niceai.study.reading.work import DIAGNOSIS, PRIMARY, PROCEDURE
from niceai.study.unchecked import clean_copies, prediction_rows, user_rows

_DETAILS = ("histology", "histology_class", "size_mm", "location", "morphology", "light")
_READ = (
    *("kind", "source", "blind", "revision", "cannot_assess", "suspect_type3", "suspect_serrated"),
    *("diagnosis", "high_confidence", "comment", "seconds"),
)
_WITHHELD = (
    *columns_of(Material.IDENTIFIERS),
    *("case_id", "extra", "image", "file", "comment", "reason", "excluded", "cannot_assess"),
)


def cases(chosen: ExportedCases) -> pd.DataFrame:
    """With real identifiers, `image` is the name that was imported."""
    if chosen.request.identifiers:
        table = case_table(chosen, chosen.cases["file_name"], originals=True)
    else:
        table = case_table(chosen, image_paths(chosen))
    with chosen.study.read() as session:
        outcome = queries.consensus(session, chosen.dataset_ids, blind_only=True)["outcome"]
    by_meeting = table.index.isin(outcome.index[outcome == "excluded"])
    table.insert(list(table.columns).index("excluded") + 1, BY_MEETING, by_meeting)
    return table


def image_paths(chosen: ExportedCases) -> pd.Series:
    """Where each case's clean copy is in the export of images."""
    return (
        "images/" + image_stems(chosen) + chosen.cases["is_clip"].map({True: ".mp4", False: ".png"})
    )


def case_table(
    chosen: ExportedCases, images: pd.Series, *, originals: bool = False
) -> pd.DataFrame:
    """`images` names the files: the `originals`, or else their clean copies."""
    rows = chosen.cases
    boxed_frames = rows["frame"].where(rows["x"].notna())
    table = pd.concat(
        [
            rows["case_id"],
            images.rename("image"),
            rows["dataset"],
            rows[["patient_id", "lesion_id"]],
            rows[[*_DETAILS, "excluded"]],
            rows[list(BOX_COLUMNS)].astype("Int64"),
            _frames(chosen, boxed_frames, rows.index, originals=originals),
            rows["box_origin"],
        ],
        axis=1,
    )
    if not chosen.request.identifiers:
        return table
    others = other_columns(chosen.study, chosen.user, [p.name for p in chosen.permits])
    return table.join(rows["exam_date"]).join(others, suffixes=("", " (other)"))


def grades(chosen: ExportedCases) -> pd.DataFrame:
    """Each read's last revision, after its last blind one where those differ."""
    with chosen.study.read() as session:
        reads = queries.reads_for_agreement(session, chosen.dataset_ids)
    in_counted_light = reads["case_pk"].map(chosen.cases["counted"]).eq(True)
    last = pd.concat(queries.last_blind(reads, kind) for kind in (PRIMARY, DIAGNOSIS, PROCEDURE))
    reads["counted"] = reads.index.isin(last.index) & in_counted_light
    table = _revisions(
        chosen, chosen.without_remarks(reads, "comment", "cannot_assess"), ["reader", "kind"]
    )
    how = [*_READ, "dataset", "counted", "saved_at", "guidance"]
    columns = table.astype({"guidance": "Int64"})[
        ["case_id", "reader", *CATEGORIES, *BOX_COLUMNS, *how]
    ]
    return columns.join(_frames(chosen, table["frame"], table["case_pk"])).join(
        _answers(chosen, table)
    )


def consensus(chosen: ExportedCases) -> pd.DataFrame:
    """Each case's last decision, after its last blind one where those differ."""
    query = select(*Consensus.__table__.columns).join(Case)
    with chosen.study.read() as session:
        decisions = queries.frame(session, query.where(Case.dataset_id.in_(chosen.dataset_ids)))
        people = user_rows.reader_labels(session, hide_names=False)
    table = _revisions(chosen, chosen.without_remarks(decisions, "reason"), [])
    table["present"] = [", ".join(people[each].name for each in ids) for ids in table["present"]]
    table["recorded_by"] = [
        SYSTEM.name if pd.isna(who) else people[who].name for who in table["user_id"]
    ]
    table["decided_by"] = table["quorate"].map({True: "consensus", False: "adjudicator"})
    table["after_revote"] = table["revoted"]
    how = ["reason", "blind", "revision", "present", "recorded_by", "dataset", "saved_at"]
    how += ["decided_by", "quorum", "after_revote"]
    return table[["case_id", "outcome", *CATEGORIES, *BOX_COLUMNS, *how]].join(
        _answers(chosen, table).join(_frames(chosen, table["frame"], table["case_pk"]))
    )


def predictions(chosen: ExportedCases) -> pd.DataFrame:
    rows = chosen.cases[chosen.cases["answered"]]
    values = rows[[*prediction_rows.COLUMNS, *SCORED_BOX, "stale", "fitted_on"]]
    values = values.rename(columns=dict(zip(SCORED_BOX, BOX_COLUMNS, strict=True)))
    values = values.join(_frames(chosen, rows["scored_frame"], rows.index))
    table = _of_model(chosen, values.assign(warnings=rows["warnings"].str.replace("\n", " ")))
    study, user = chosen.study, chosen.user
    model, later = models.active_model(study, user), []
    for name in table["dataset"].unique():
        locks.note_sight(study, user, name, model, Sight.EXPORT)
        later += [name] if locks.is_post_hoc(study, user, name, model.name) else []
    if later:
        chosen.notes.append(
            f"Post hoc, as the model or the cases are not the locked ones: {some(later)}."
        )
    return table.assign(post_hoc=table["dataset"].isin(later))


def features(chosen: ExportedCases) -> pd.DataFrame:
    each = [stored.feature_table(chosen.study, chosen.user, p.name) for p in chosen.permits]
    return _of_model(chosen, pd.concat(each).join(chosen.cases["stale"]))


def audit(chosen: ExportedCases) -> pd.DataFrame:
    """Oldest first. With no dataset named, it has the events that concern no dataset too."""
    events = audit_log.search(chosen.study, chosen.user)[::-1]
    if chosen.request.datasets:
        events = events[events["dataset"].isin(chosen.request.datasets)]
    if chosen.request.identifiers:
        return events
    events = events.assign(**{name: events[name].map(_redacted) for name in ("before", "after")})
    # These events hold the bare reason.
    reasons = events["action"].isin(("case excluded", "case brought back"))
    events.loc[reasons] = chosen.without_remarks(events[reasons], "before", "after")
    return chosen.without_ids(events, "before", "after")


def _revisions(chosen: ExportedCases, rows: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    table = rows.join(chosen.cases[["case_id", "dataset"]], on="case_pk", how="inner")
    table = _without_telling(chosen, table).sort_values(["case_id", *by, "revision"])
    if not chosen.request.history:
        same = ["case_id", *by]
        last_blind = table["blind"] & ~table.duplicated([*same, "blind"], keep="last")
        table = table[last_blind | ~table.duplicated(same, keep="last")]
    saved_at = pd.to_datetime(table.get("entered_at", table["created_at"]), utc=True).dt.strftime(
        "%Y-%m-%dT%H:%M:%SZ"
    )
    whole = dict.fromkeys([*CATEGORIES, *BOX_COLUMNS], "Int64")
    return table.assign(saved_at=saved_at).astype(whole)


def _without_telling(chosen: ExportedCases, table: pd.DataFrame) -> pd.DataFrame:
    """What was not blind may reflect the histology, so a user who can sit on the panel lacks it."""
    blind_to = [
        permit.name
        for permit in chosen.permits
        if permit.phase is not Phase.OPEN
        and not permit.user.is_system
        and TELLING.isdisjoint(chosen.request.shows(*permit.exposed))
    ]
    withheld = table["dataset"].isin(blind_to) & ~table["blind"].astype(bool)
    if count := withheld.sum():
        chosen.notes.append(
            f"Rows that were not blind, left out until their dataset is open: {count:,}."
        )
    return table[~withheld]


def _frames(
    chosen: ExportedCases, frames: pd.Series, case_pks: Iterable[int], *, originals: bool = False
) -> pd.DataFrame:
    """A column `frame`, if there are clips. A trimmed one starts at 0, unlike its original."""
    clips = chosen.cases.loc[chosen.cases["is_clip"], "image_id"]
    if clips.empty:
        return pd.DataFrame(index=frames.index)
    copies = clean_copies.copies(chosen.study, clips)
    starts = {n: copy.clip.first for n, copy in copies.items() if copy.clip and not originals}
    cut_off = clips.map(starts).reindex(list(case_pks)).fillna(0).to_numpy()
    return (frames - cut_off).astype("Int64").to_frame("frame")


def _answers(chosen: ExportedCases, table: pd.DataFrame) -> pd.DataFrame:
    """A column for each question that is asked now, or that one of these rows answers."""
    given = pd.DataFrame([each or {} for each in table["answers"]], table.index)
    asked = questions.listed(chosen.study, chosen.user, with_retired=True)
    return given.reindex(columns=[q.key for q in asked if q.key in given or not q.retired])


def _of_model(chosen: ExportedCases, values: pd.DataFrame) -> pd.DataFrame:
    model = models.active_model(chosen.study, chosen.user)
    included = chosen.cases[chosen.cases["included"]]
    table = included[["case_id"]].join(values, how="inner")
    if table.empty:
        raise NothingYet(f"The model has scored none of these cases. {stored.SCORE_THEM}")
    if unscored := len(included) - len(table):
        chosen.notes.append(f"Cases that the model has not scored, so are left out: {unscored}.")
    return table.assign(dataset=included["dataset"], model=model.name)


def _redacted(text: str) -> str:
    def hide(found: dict[str, Any]) -> dict[str, Any]:
        return found | {name: "withheld" for name in _WITHHELD if found.get(name)}

    try:
        return json.dumps(json.loads(text, object_hook=hide), ensure_ascii=False)
    except ValueError:
        return text


KINDS = {
    "cases": ExportKind(
        "Cases",
        "One row a case, with its histology, its own box and where that came from.",
        cases,
        (Material.HISTOLOGY,),
    ),
    "grades": ExportKind(
        "Grades",
        "One row a read. The column “counted” marks those in the statistics.",
        grades,
        (Material.READS,),
        options=("aliases", "history"),
    ),
    "consensus": ExportKind(
        "Consensus",
        "What was decided, whether by a quorum or by one adjudicator, and who was present.",
        consensus,
        (Material.READS,),
        options=("aliases", "history"),
    ),
    "predictions": ExportKind(
        "AI predictions",
        "The active model's NICE scores and diagnosis of each case.",
        predictions,
        (Material.AI,),
    ),
    "features": ExportKind(
        "Radiomics features", "The interpretable features of each case.", features, (Material.AI,)
    ),
    "audit": ExportKind(
        "Audit log",
        "Who did what, and when. Cases appear under their alias.",
        audit,
        (Material.PROGRESS,),
        options=(),
        of_cases=False,
    ),
}
