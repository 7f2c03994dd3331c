"""The model: in brief for the methods, and in full for the supplement."""

from niceai.errors import counted
from niceai.model import fitting
from niceai.model.card import ModelCard
from niceai.model.comparators import LABELS
from niceai.report.paper.blocks import Blocks, Gap, Prose, See, Sentences, prose, section
from niceai.report.paper.references import Source
from niceai.report.table import listed, named
from niceai.study.reporting.contents import ReportContents
from niceai.study.reporting.model import ModelSection

_NETWORKS = {
    "dinov2": ("DINOv2 vision transformer", Source.DINOV2),
    "resnet50": ("ResNet-50", Source.RESNET),
}
_BOXES = {
    "box_consensus": "agreed at the meeting",
    "box_adjudicator": "chosen by one adjudicator",
    "box_readers": "the median of the readers' boxes",
    "box_imported": "supplied with the image",
    "box_drawn": "drawn by hand",
    "box_accepted": "proposed by a polyp finder and confirmed by a person",
}


def model(found: ReportContents) -> Blocks:
    if found.model:
        yield from section(
            "The model",
            prose(_origin(found.model)),
            prose((*_network(found.model), *_boxes(found))),
            prose(_answer(found.model.card)),
            prose(_explanation()),
        )


def trained_comparators(found: ReportContents) -> dict[str, bool]:
    """By name, whether each has a cut-off."""
    every = (each for evaluation in found.evaluations for each in evaluation.evidence.comparators)
    return {each.name: each.cut_off.value is not None for each in every if each.key in LABELS}


def _origin(model: ModelSection) -> Sentences:
    card = model.card
    if model.imported or card.adapted_import:
        yield "The model was developed outside this study, and imported."
        yield Gap("who developed it, and on which patients; cite its description.")
    if card.adapted_on and not model.imported:
        local = counted(lesions_used(card, "B"), "lesion")
        yield (
            f"It was adapted here to {local} of {named(model.graded)}: its "
            "NICE scores and explanations were corrected by ridge regressions, and its rules for "
            "answering were set anew, with both classes taken to be equally common. Its network "
            "was not changed."
        )
    if card.recipe.name == "default" and not card.synthetic:
        yield Gap(
            "the software's default settings were developed on the public NeoPolyp and Mesejo "
            "images. If you tested on those, call this a development result."
        )
    if card.synthetic:
        yield "The model learnt from synthetic images."
    if model.outdated:
        yield "Grades, boxes, images or histology that it was fitted to have changed since."


def _network(model: ModelSection) -> Sentences:
    card = model.card
    name, source = next(
        (known for key, known in _NETWORKS.items() if key in card.recipe.backbone),
        (card.recipe.backbone, None),
    )
    yield f"Each polyp was cropped to its box and passed through a pretrained {name}."
    yield source or ""
    if card.adapted_on:
        yield "Regressions turned the network's features into a score for each NICE grade."
        yield See("card")
        return

    def of(role: str, here: list[str]) -> str:
        where = "its developers' data" if model.imported or not here else named(here)
        return (
            f"{counted(lesions_used(card, role), 'lesion')} of {where}"
            if role in card.data
            else where
        )

    if not card.had_a:
        yield "The network was not trained further, and no ungraded dataset was used."
    elif card.frozen:
        tried = "Fine-tuning did not lower the validation loss, so the" if card.epochs else "The"
        yield (
            f"{tried} network was kept as it was, and a classifier of histology on its features "
            f"was fitted to {of('A', model.ungraded)}."
        )
    else:
        yield f"The network was fine-tuned on the histology of {of('A', model.ungraded)}."
    how = (
        "Ridge regressions on its" if card.recipe.regression == "ridge" else "Regressions on chosen"
    )
    yield f"{how} features, fitted to {of('B', model.graded)}, gave a score for each NICE grade."
    yield See("card")


def lesions_used(card: ModelCard, role: str) -> int:
    """Of A, only the two classes taught the classifier. B also gave its other lesions' grades."""
    counts = card.data[role]
    return counts.adenoma + counts.hyperplastic if role == "A" else counts.lesions or counts.cases


def _boxes(found: ReportContents) -> Sentences:
    counts = found.flow.loc[list(_BOXES)]
    if counts.notna().all(axis=None):
        ways = (
            f"{_BOXES[way]} for {counted(int(n), 'case')}" for way, n in counts.T.sum().items() if n
        )
        if said := listed(ways):
            yield f"The box was {said}."
    data = found.model.card.data.values() if found.model else ()
    if unreviewed := sum((each.boxes or {}).get("proposed", 0) for each in data):
        yield (
            f"Training also used {counted(unreviewed, 'case')} whose box a polyp finder had "
            "proposed and nobody had reviewed."
        )
    if (
        found.model
        and found.flow.filter(found.model.ungraded + found.model.graded).loc["clips"].any()
    ):
        yield "Of a clip, training used only the boxed frame."


def _answer(card: ModelCard) -> Sentences:
    yield (
        "The surface and vessel scores were averaged for each type, and their difference was "
        "turned into a probability of adenoma. The diagnosis was the likelier class."
    )
    if card.track_record:
        yield (
            "A call was of high confidence only where such calls had been right nine times in ten "
            "in cross-validation of the training lesions, the NICE scores pointed the same way, "
            "and the image resembled the training images. An image that failed the model's checks "
            "got no answer."
        )
    else:
        yield "The model had no record of its calls on held-out cases, so none was confident."
    yield "No threshold was chosen on test lesions."


def _explanation() -> Sentences:
    yield "To explain a score, named features were measured where Grad-CAM marked the polyp."
    yield Source.GRAD_CAM
    yield "They described colour and texture, the latter mostly by radiomics."
    yield Source.PYRADIOMICS
    yield (
        "A ridge regression from those features to each score gave the explanation, which shows "
        "association and not cause. Its fidelity was the share of the score's variance that it "
        "reproduced (R²)."
    )


def in_full(found: ReportContents) -> Blocks:
    """Here A and B are the two parts that any model's data has, whatever this study's names."""
    if not (model := found.model):
        return
    card = model.card
    if model.imported or card.adapted_on:
        what = "its developers' datasets" if model.imported else "the earlier model's datasets"
        yield Prose((f"In the next paragraph, A and B are {what}.",), style="notice")
    yield from prose(_recipe(card))
    yield from prose(_rules(card))
    if trained := trained_comparators(found):
        yield from prose(_comparators(trained))


def _recipe(card: ModelCard) -> Sentences:
    yield f"The model followed the software's {card.recipe.name} recipe."
    yield card.recipe.method
    if not card.adapted_on:
        yield f"The network was {card.network[0].lower()}{card.network[1:]}"
    if card.epochs:
        yield (
            "Fine-tuning used Adam on cross-entropy, batches of 64, a learning rate and weight "
            "decay of 1e-5, cosine annealing, and a fifth of the patients for validation. It was "
            "to stop after 5 epochs without a lower validation loss."
        )


def _rules(card: ModelCard) -> Sentences:
    yield (
        "Scores were clipped to between 0 and 5, and the adenoma score was "
        "(Type 2 − Type 1) / 10 + 0.5."
    )
    yield (
        f"The graded lesions were scored in {fitting.FOLDS} folds, each by a fit that had not seen "
        "it, and those scores set the probability and every threshold."
    )
    if card.track_record:
        yield f"Calls were of high confidence as follows. {card.track_record.text()}"
    chosen = "maximised Youden's index" if card.recipe.cut_off == "youden" else "gave even odds"
    yield (
        f"For tables that compare scores, the cut-off, {card.cut_off:.3f}, "
        f"{'gave even odds' if card.adapted_on else chosen}."
    )


def _comparators(trained: dict[str, bool]) -> Sentences:
    yield "The trained comparators learnt only from the model's own training cases."
    if tuned := [name for name, has_cut_off in trained.items() if has_cut_off]:
        yield f"Youden's index on held-out lesions gave the cut-off for: {'; '.join(tuned)}."
    if untuned := [name for name in trained if name not in tuned]:
        yield f"These had no cut-off, and were compared by AUROC alone: {'; '.join(untuned)}."
