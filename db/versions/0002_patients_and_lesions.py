"""Patients and lesions become records of their own. Tables for clips, proposals and questions."""

import hmac
import secrets
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import sqlalchemy as sa
from alembic import op

from niceai import ids

revision = "0002"
down_revision = "0001"

_JSON = sa.JSON(none_as_null=True)
_FACTS = ("histology_class", "size_mm", "location", "morphology")
_BOX = ("x", "y", "width", "height")
Row = dict[str, Any]


def upgrade() -> None:
    _create_tables()
    _add_columns()
    _keep_asking_the_same()
    _file_cases(_keep_a_secret())
    _drop_the_strings()
    _mark_scored_cases_as_seen()
    _create_meetings()
    _count_quorums()


def _create_tables() -> None:
    op.create_table(
        "patients",
        _id(),
        _needed("patient_id", sa.Text),
        _needed("key", sa.Text, index=True),
        _needed("likeness", sa.Text, index=True),
        _needed("pseudonym", sa.Text),
        _needed("extra", _JSON),
    )
    op.create_table(
        "lesions",
        _id(),
        sa.Column("patient_pk", sa.Integer, sa.ForeignKey("patients.id"), index=True),
        sa.Column("lesion_id", sa.Text),
        sa.Column("key", sa.Text, index=True),
        _needed("pseudonym", sa.Text),
        sa.Column("histology", sa.Text),
        _needed("histology_class", sa.Text),
        sa.Column("size_mm", sa.Double),
        sa.Column("location", sa.Text),
        sa.Column("morphology", sa.Text),
        _needed("extra", _JSON),
    )
    op.create_table(
        "erased_patients",
        _needed("digest", sa.Text, primary_key=True),
        _owner("erasure_id", "erasures", index=True),
    )
    op.create_table(
        "kept_blind",
        _owner("dataset_id", "datasets", primary_key=True),
        _owner("user_id", "users", primary_key=True),
    )
    op.create_table(
        "finders",
        _id(),
        _needed("heads", sa.Text),
        _needed("network", sa.Text),
        _needed("card", _JSON),
        sa.Column(
            "model_id", sa.Integer, sa.ForeignKey("models.id", ondelete="CASCADE"), index=True
        ),
        _needed("created_at", sa.DateTime),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "finder_cases",
        _owner("finder_id", "finders", primary_key=True),
        _owner("case_pk", "cases", primary_key=True, index=True),
    )
    op.create_table(
        "proposals",
        _owner("image_id", "images", primary_key=True),
        _needed("finder", sa.Text),
        _needed("polyps", _JSON),
        _needed("candidates", _JSON),
        _needed("sure", sa.Boolean),
    )
    op.create_table(
        "box_reviews",
        _owner("case_pk", "cases", primary_key=True),
        _user(),
        _needed("submission", sa.Text, index=True),
        _needed("outcome", sa.Text),
        _needed("shown", _JSON),
        _needed("created_at", sa.DateTime),
    )
    op.create_table(
        "questions",
        _id(),
        _needed("key", sa.Text, unique=True),
        _needed("label", sa.Text),
        _needed("wording", sa.Text),
        _needed("kind", sa.Text),
        _needed("choices", _JSON),
        _needed("retired", sa.Boolean),
    )
    op.create_table(
        "invitations",
        _owner("user_id", "users", primary_key=True),
        _needed("token_hash", sa.Text),
        _needed("expires_at", sa.DateTime),
    )
    op.create_table(
        "guidance",
        _needed("version", sa.Integer, primary_key=True, autoincrement=False),
        _needed("texts", _JSON),
        _user(),
        _needed("created_at", sa.DateTime),
    )
    op.create_table(
        "analysis_locks",
        _owner("dataset_id", "datasets", primary_key=True),
        _needed("event_id", sa.Integer),
        _needed("contents", _JSON),
    )
    op.create_table(
        "seen_cases",
        _owner("case_pk", "cases", primary_key=True),
        _needed("way", sa.Text),
        _needed("at", sa.DateTime),
    )
    op.create_table(
        "cross_validations", _id(), _needed("contents", _JSON), _needed("created_at", sa.DateTime)
    )
    op.create_table(
        "cross_validated_cases",
        _owner("run_id", "cross_validations", primary_key=True),
        _owner("case_pk", "cases", primary_key=True, index=True),
        _needed("values", _JSON),
    )
    op.create_table(
        "locked_cases",
        _owner("dataset_id", "datasets", primary_key=True),
        _owner("case_pk", "cases", primary_key=True, index=True),
        _needed("values", _JSON),
    )


def _add_columns() -> None:
    added: dict[str, list[sa.Column[Any]]] = {
        "images": [sa.Column("lettering", _JSON), sa.Column("clip", _JSON)],
        "cases": [
            sa.Column("lesion_pk", sa.Integer),
            _flag("id_tells_patient"),
            _needed("box_origin", sa.Text, server_default="imported"),
            sa.Column("frame", sa.Integer),
            _needed("corrected", _JSON, server_default="[]"),
        ],
        "reads": [
            sa.Column("answers", _JSON),
            sa.Column("frame", sa.Integer),
            sa.Column("guidance", sa.Integer),
            _needed("entered_at", sa.DateTime, server_default="1970-01-01 00:00:00"),
        ],
        "consensus": [sa.Column("answers", _JSON), sa.Column("frame", sa.Integer)],
        "assignments": [_flag("diagnosis_only")],
        "backups": [_needed("state", sa.Text, server_default="copy")],
        "models": [sa.Column("adapted_from", sa.Text), _flag("checked")],
        "predictions": [
            sa.Column("serrated_probability", sa.Double),
            _flag("unfamiliar"),
            sa.Column("frame", sa.Integer),
            sa.Column("followed_from", sa.Text),
        ],
        "prediction_details": [sa.Column("patches", sa.LargeBinary), sa.Column("track", _JSON)],
    }
    for table, columns in added.items():
        for column in columns:
            op.add_column(table, column)
    op.execute("UPDATE reads SET entered_at = created_at")
    unchecked = sa.text("lettering IS NULL")
    op.create_index(
        "ix_images_unchecked", "images", ["id"], sqlite_where=unchecked, postgresql_where=unchecked
    )
    predictions = _table("predictions")
    warned = map(
        predictions.c.warnings.contains, ("not look like the polyps", "colours are unlike")
    )
    op.execute(predictions.update().where(sa.or_(*warned)).values(unfamiliar=True))


def _keep_asking_the_same() -> None:
    """A new study asks for the reader's diagnosis. An older one did only if it says so."""
    settings, found = _table("settings"), op.get_bind().scalar
    begun = any(
        found(sa.select(sa.exists(_table(t).select()))) for t in ("users", "datasets", "settings")
    )
    if begun and not found(sa.select(sa.exists().where(settings.c.name == "ask_diagnosis"))):
        op.get_bind().execute(settings.insert(), {"name": "ask_diagnosis", "value": False})


def _create_meetings() -> None:
    op.create_table(
        "meetings",
        _owner("dataset_id", "datasets", primary_key=True),
        _needed("phase", sa.Text),
        sa.Column("chair_id", sa.Integer, sa.ForeignKey("users.id"), nullable=False),
        _needed("seat", sa.Text),
        _needed("seated_at", sa.DateTime),
    )
    op.create_table(
        "attendees",
        _owner("dataset_id", "datasets", primary_key=True),
        _owner("user_id", "users", primary_key=True),
        _owner("host_id", "users", primary_key=True),
    )
    op.create_table(
        "revotes",
        _id(),
        _owner("case_pk", "cases", index=True),
        _needed("after", sa.Integer),
        _needed("state", sa.Text),
        _needed("blind", sa.Boolean),
        _needed("voters", _JSON),
        sa.Column("user_id", sa.Integer, sa.ForeignKey("users.id"), nullable=False),
        _needed("created_at", sa.DateTime),
    )
    op.create_table(
        "votes",
        _owner("revote_id", "revotes", primary_key=True),
        sa.Column("user_id", sa.Integer, sa.ForeignKey("users.id"), primary_key=True),
        _needed("choices", _JSON),
    )


def _count_quorums() -> None:
    """A stored decision is a consensus if two of its dataset's readers are listed as present."""
    op.add_column("consensus", _needed("quorum", sa.Integer, server_default="2"))
    op.add_column("consensus", _flag("quorate"))
    op.add_column("consensus", _flag("revoted"))
    readers = defaultdict(set)
    for dataset_id, user_id in op.get_bind().exec_driver_sql(
        "SELECT dataset_id, user_id FROM assignments UNION SELECT dataset_id, user_id FROM reads "
        "JOIN cases ON cases.id = case_pk WHERE blind AND kind = 'primary'"
    ):
        readers[dataset_id].add(user_id)
    consensus, cases = _table("consensus"), _table("cases")
    decisions = sa.select(consensus.c.id, consensus.c.present, cases.c.dataset_id).where(
        cases.c.id == consensus.c.case_pk
    )
    quorate = [
        {"pk": pk}
        for pk, present, dataset_id in op.get_bind().execute(decisions)
        if len(readers[dataset_id].intersection(present)) >= 2
    ]
    if quorate:
        marking = consensus.update().where(consensus.c.id == sa.bindparam("pk"))
        op.get_bind().execute(marking.values(quorate=True), quorate)


def _keep_a_secret() -> bytes:
    """Every study now has one from the start. Format 0001 made it for the first export."""
    settings = _table("settings")
    old = settings.c.name == "pseudonym key"
    secret = op.get_bind().scalar(sa.select(settings.c.value).where(old)) or secrets.token_hex(32)
    op.execute(settings.delete().where(old))
    op.get_bind().execute(settings.insert(), {"name": "secret", "value": secret})
    return bytes.fromhex(secret)


def _file_cases(secret: bytes) -> None:
    """Make the records. Whatever the strings leave in doubt stays apart."""
    cases = _table("cases")
    rows = [dict(row) for row in op.get_bind().execute(cases.select().order_by("id")).mappings()]
    if not rows:
        return
    pseudonyms = _pseudonyms(rows, secret)
    by_patient: dict[str, list[Row]] = defaultdict(list)
    for row in rows:
        for name in ("patient_id", "lesion_id"):
            if row[name] is not None and ids.stated(row[name]) is None:
                row["extra"], row[name] = row["extra"] | {f"{name} as imported": row[name]}, None
        # Format 0001 took ids for one where they differed in letter case, and in nothing else.
        if row["patient_id"]:
            by_patient[row["patient_id"].lower()].append(row)

    patients = [
        {
            "patient_id": (spelling := theirs[0]["patient_id"]),
            "key": ids.key(spelling),
            "likeness": ids.likeness(spelling),
            "pseudonym": pseudonyms["patient", lower],
            "extra": {},
        }
        for lower, theirs in by_patient.items()
    ]
    patient_pks = dict(zip(by_patient, _insert("patients", patients), strict=True))

    by_lesion: dict[object, list[Row]] = defaultdict(list)
    for row in rows:
        row["patient_pk"] = patient_pks.get((row["patient_id"] or "").lower())
        # With no patient, two datasets' lesion 1 may be two hospitals' polyps.
        within = row["patient_pk"] or ("dataset", row["dataset_id"])
        # Nor does the lesion 1 of the patient "unknown" say whose it is.
        named = row["lesion_id"] and "patient_id as imported" not in row["extra"]
        by_lesion[(within, row["lesion_id"].lower()) if named else row["id"]].append(row)
    lesions = [views for named in by_lesion.values() for views in _agreeing(named)]
    lesion_pks = _insert("lesions", [_lesion(views, pseudonyms) for views in lesions])

    named_cases = [row for row in rows if row["case_id"] != row["alias"]]
    telling = ids.telling(
        [(row["case_id"], row["file_name"], row["patient_id"]) for row in named_cases],
        (patient["patient_id"] for patient in patients),
    )
    corrected = _corrections()
    filed = [
        {
            "pk": view["id"],
            "lesion_pk": lesion_pk,
            "extra": view["extra"],
            "id_tells_patient": view["case_id"] in telling,
            "corrected": sorted(corrected[view["id"]]),
        }
        for lesion_pk, views in zip(lesion_pks, lesions, strict=True)
        for view in views
    ]
    op.get_bind().execute(cases.update().where(cases.c.id == sa.bindparam("pk")), filed)


def _corrections() -> dict[int, set[str]]:
    """By case, the details that importing its first sheet again would undo.

    Format 0001 logged an import's change as it did a person's. So a value that replaced another
    counts as a correction, and one that filled a blank does not.
    """
    events, values = _table("audit_events"), _table("audit_values")
    logged = (
        sa.select(events.c.action, events.c.case_pk, values.c.before, values.c.after)
        .outerjoin(values, values.c.event_id == events.c.id)
        .where(events.c.action.startswith("case ") | (events.c.action == "patients assigned"))
        .order_by(events.c.id)
    )
    corrected, moved_by = defaultdict(set), None
    for action, case_pk, before, after in op.get_bind().execute(logged):
        if action == "patients assigned":
            moved_by = after and after["how"]
        elif action == "case moved" and moved_by != "import":
            corrected[case_pk].add("dataset")
        elif action in ("case excluded", "case brought back"):
            corrected[case_pk].add("excluded")
        elif action == "case corrected" and before:
            corrected[case_pk] |= {n for n, old in before.items() if old not in (None, "unknown")}
    return corrected


def _pseudonyms(rows: list[Row], secret: bytes) -> dict[tuple[str, str], str]:
    """What each id, in lower case, was exported as: a keyed hash of its first spelling."""
    found = {}
    for kind in ("patient", "lesion"):
        for spelling in filter(None, (row[f"{kind}_id"] for row in reversed(rows))):
            digest = hmac.digest(secret, f"{kind} {spelling}".encode(), "sha256")
            found[kind, spelling.lower()] = f"{kind}-{digest.hex()[:12]}"
    return found


def _agreeing(views: list[Row]) -> list[list[Row]]:
    """These views as one lesion or, where they disagree, as one for each account of it."""
    polyps = {tuple(view[name] for name in ("image_id", *_BOX)) for view in views}
    if len(polyps) > len({image_id for image_id, *_ in polyps}):
        return [[view] for view in views]  # Two boxes on one image are two polyps.
    accounts = defaultdict(list)
    for view in views:
        # A word of no class, such as "lipoma", still says what the lesion is not.
        other = view["histology_class"] == "unknown" and ids.stated(view["histology"])
        histology = other or view["histology_class"]
        accounts[histology, *(view[name] for name in _FACTS[1:])].append(view)
    agree = all(len(set(values) - {None, "unknown"}) <= 1 for values in zip(*accounts, strict=True))
    return [views] if agree else list(accounts.values())


def _lesion(views: list[Row], pseudonyms: dict[tuple[str, str], str]) -> Row:
    lesion = {name: _best(view[name] for view in views) for name in _FACTS}
    words = (v["histology"] for v in views if v["histology_class"] == lesion["histology_class"])
    lesion["histology"] = next(filter(None, words), None)
    for view in views:
        if view["histology"] not in (None, lesion["histology"]):
            view["extra"] = view["extra"] | {"histology as imported": view["histology"]}
    spelling = views[0]["lesion_id"]
    return lesion | {
        "patient_pk": views[0]["patient_pk"],
        "lesion_id": spelling,
        "key": spelling and ids.key(spelling),
        "pseudonym": pseudonyms["lesion", spelling.lower()]
        if spelling
        else f"lesion-{secrets.token_hex(6)}",
        "extra": {},
    }


def _best(values: Iterable[Any]) -> Any:
    """The first that is known, else "unknown" if one says so, else None."""
    return min(values, key=lambda value: (value is None, value == "unknown"))


def _drop_the_strings() -> None:
    # SQLite alters a table by copying it, and would forget the ids that erased cases had.
    on_sqlite = op.get_bind().dialect.name == "sqlite"
    if on_sqlite:
        op.execute("UPDATE sqlite_sequence SET name = 'last case' WHERE name = 'cases'")
    with op.batch_alter_table("cases", table_kwargs={"sqlite_autoincrement": True}) as cases:
        cases.drop_index("ix_cases_patient_id")
        for name in ("patient_id", "lesion_id", "histology", *_FACTS):
            cases.drop_column(name)
        cases.alter_column("lesion_pk", nullable=False)
        cases.create_foreign_key("fk_cases_lesion_pk", "lesions", ["lesion_pk"], ["id"])
        cases.create_index("ix_cases_lesion_pk", ["lesion_pk"])
    if on_sqlite:
        op.execute("DELETE FROM sqlite_sequence WHERE name = 'cases'")
        op.execute("UPDATE sqlite_sequence SET name = 'cases' WHERE name = 'last case'")


def _mark_scored_cases_as_seen() -> None:
    """Format 0001 kept no record of who had seen a result, so any that it held may have been."""
    op.execute(
        "INSERT INTO seen_cases (case_pk, way, at) "
        "SELECT case_pk, 'earlier_version', MIN(models.created_at) "
        "FROM predictions JOIN models ON models.id = model_id GROUP BY case_pk"
    )


def _insert(name: str, rows: list[Row]) -> list[int]:
    """Into an empty table. Gives the rows' ids."""
    table = _table(name)
    if rows:
        op.get_bind().execute(table.insert(), rows)
    return list(op.get_bind().scalars(sa.select(table.c.id).order_by(table.c.id)))


def _table(name: str) -> sa.Table:
    return sa.Table(name, sa.MetaData(), autoload_with=op.get_bind(), resolve_fks=False)


def _id() -> sa.Column[int]:
    return sa.Column("id", sa.Integer, primary_key=True)


def _needed(name: str, kind: Any, **options: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False, **options)


def _flag(name: str) -> sa.Column[bool]:
    return _needed(name, sa.Boolean, server_default=sa.false())


def _owner(name: str, table: str, **options: Any) -> sa.Column[int]:
    owner = sa.ForeignKey(f"{table}.id", ondelete="CASCADE")
    return sa.Column(name, sa.Integer, owner, nullable=False, **options)


def _user() -> sa.Column[int]:
    return sa.Column("user_id", sa.Integer, sa.ForeignKey("users.id"))
