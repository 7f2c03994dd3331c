import pytest
from sqlalchemy import select

from niceai.errors import UserError
from niceai.store.tables import Case
from niceai.study.actor import SYSTEM
from niceai.study.boxing import reviewing
from niceai.study.evaluation import comparators
from niceai.study.modelling import models
from tests import builders
from tests.proposed import propose
from tests.trained import train


def test_the_card_counts_the_unreviewed_boxes_that_were_asked_for(trained, monkeypatch):
    of_a = Case.case_id.like("A-00%")
    with trained.read() as session:
        boxes = {case: case.box for case in session.scalars(select(Case).where(of_a))}
    builders.change(trained, of_a, box=None)
    propose(trained, {case: [(box, 0.9)] for case, box in boxes.items()})
    frames = [{"alias": c.alias, "polyps": [{"box": b, "drawn": False}]} for c, b in boxes.items()]
    reviewing.receive(trained, SYSTEM, [{"key": "0" * 32, "dataset": "A", "frames": frames[:3]}])

    facts = models.card(trained, SYSTEM, train(trained, unreviewed_boxes=True)).facts()
    assert facts["Boxes of A"] == (
        "20 imported, 3 proposed by the polyp finder and accepted by a person, "
        "7 proposed by the polyp finder and not reviewed"
    )
    assert facts["Boxes of B"] == "40 drawn by hand"
    monkeypatch.setattr(comparators, "sources", lambda rows: {0: "never scored"})
    comparators.add_quick_ones(trained, SYSTEM)  # It must not stop an evaluation or a report.
    with pytest.raises(UserError, match="boxes that nobody had reviewed"):
        comparators.train(trained, SYSTEM, ["classical"])
