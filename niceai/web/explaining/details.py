"""What lies behind the first screenful. Only the open tab is worked out."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from niceai import nice
from niceai.model.explanation import Explanation
from niceai.model.vocabulary import GLOSSARY, IDEAS, TERMS
from niceai.report.explanation import panels, pictures
from niceai.report.figures import comparison
from niceai.study.actor import Actor
from niceai.study.explaining import feedback, reference
from niceai.study.explaining.case import Explained
from niceai.study.workspace import Study
from niceai.web import actions, widgets
from niceai.web.text import plain

_OTHERS = ", never from the same patient"


def show_details(study: Study, user: Actor, shown: Explained, alias: str | None = None) -> None:
    """`alias` names the polyp's case, if it has one."""
    explanation = shown.explanation
    if explanation.prediction.diagnosis is None:
        return
    tabs: dict[str, Callable[[], None]] = {"Where": lambda: _places(study, user, shown, alias)}
    if explanation.names_features:
        tabs["Score by score"] = lambda: _scores(explanation)
        tabs["Features"] = lambda: _features(study, user, shown, alias)
    tabs["Similar cases"] = lambda: _similar(study, user, shown, alias)
    if alias is not None:
        tabs["Is it convincing?"] = lambda: ask_opinion(study, user, alias, shown.model.name)
    widgets.tabs(tabs, "explanation tab")
    st.caption(
        "NICE is the NBI International Colorectal Endoscopic classification, and NBI is "
        "narrow-band imaging. Type 1 stands for hyperplastic, and Type 2 for adenoma."
    )


def ask_opinion(study: Study, user: Actor, alias: str, model: str) -> None:
    opinion = actions.Target(
        f"Your opinion of case {alias} by {model}", feedback.own, study, user, alias, model
    )
    given = opinion.seen
    with actions.form(opinion, width=720) as form:
        comment = st.text_area(
            "Does this explanation convince you? Add a comment if you like.",
            given.comment if given else "",
            max_chars=feedback.LONGEST_COMMENT,
        )
        with st.container(horizontal=True, vertical_alignment="center"):
            for label, convincing, icon in (
                ("Convincing", True, "up"),
                ("Not convincing", False, "down"),
            ):
                form.submit(
                    label,
                    partial(
                        feedback.give,
                        study,
                        user,
                        alias,
                        model,
                        feedback.Opinion(convincing, comment),
                    ),
                    done="Thank you. Your opinion is saved.",
                    icon=f":material/thumb_{icon}:",
                )
            if given:
                st.caption(f"You marked it as {'' if given.convincing else 'not '}convincing.")


def _places(study: Study, user: Actor, shown: Explained, alias: str | None) -> None:
    exact = shown.model.fitted.recipe.pooling == "mean"
    st.caption(
        "The score is the mean of the network's patches, and these places count most in it. "
        "A patch also sees its surroundings, so the cause may lie outside it. "
        if exact
        else "These places add most to the score, as nearly as this recipe's network can tell. "
    )
    closest = {}
    with widgets.reporting():
        closest = reference.closest_patches(study, user, shown, alias)
        st.caption(
            f"Beside each are the closest patches among the graded polyps of dataset "
            f"{plain(shown.model.graded_dataset)}{_OTHERS if alias else ''}, "
            "with each polyp's histology and its grades for Type 1 | Type 2."
        )
    rows = st.container(width=1000)
    for row in pictures.places(shown, closest):
        rows.html(row)


def _scores(explanation: Explanation) -> None:
    criteria: dict[str, list[str]] = {}
    for category in explanation.categories:
        criteria.setdefault(nice.LABELS[category].partition(",")[0], []).append(category)
    with st.container(horizontal=True, vertical_alignment="center"):
        chosen = st.segmented_control(
            "NICE criterion",
            list(criteria),
            default=next(iter(criteria)),
            required=True,
            key="criterion",
            label_visibility="collapsed",
        )
        st.caption("From a borderline polyp to this one. Click a visual idea to open its features.")
    for column, category in zip(st.columns(2, gap="large"), criteria[chosen], strict=False):
        column.html(panels.waterfall(explanation, category))


def _features(study: Study, user: Actor, shown: Explained, alias: str | None) -> None:
    explanation = shown.explanation
    with st.container(horizontal=True):
        category = st.selectbox(
            "Behind",
            ["", *explanation.categories],
            format_func=lambda each: nice.LABELS.get(each, "The diagnosis"),
            key="feature category",
            width=220,
        )
        table = panels.feature_table(explanation, category)
        steps = table["Contribution"]
        name = st.selectbox(
            "Feature, largest contribution first",
            table.index,
            format_func=lambda each: f"{steps[each]:+z.3f}  {TERMS[each].label} ({each})",
        )
    term, value = TERMS[name], explanation.prediction.features[name]
    st.markdown(
        f"#### {term.label} :small[:gray[{plain(name)} · {IDEAS[term.idea].label}]]\n"
        f"{plain(term.sentence)} Here it is **{value:.3g}**, "
        f"{explanation.standing(name)} of the training polyps."
    )
    ends = f"towards {term.high} →"
    with widgets.reporting():
        by_class = reference.distribution(study, user, shown.model, name, alias)
        left, right = st.columns([2, 3], gap="medium")
        with left:
            widgets.chart(comparison.distribution(by_class, value, ends), "feature")
        with right, widgets.reporting():
            examples = reference.examples(study, user, shown.model, name, alias)
            st.html(pictures.low_to_high(f"From {term.low} to {term.high}", examples))
    st.caption(GLOSSARY)
    digits = {"Contribution": st.column_config.NumberColumn(format="%+.3f")}
    widgets.table(table, "features", column_config=digits, height=280)


def _similar(study: Study, user: Actor, shown: Explained, alias: str | None) -> None:
    found = reference.similar(study, user, shown, alias)
    st.caption(
        f"The graded polyps of dataset {plain(shown.model.graded_dataset)} that look most like "
        f"this one to the network (1 is identical){_OTHERS if alias else ''}. "
        "Their grades are for Type 1 | Type 2."
    )
    for column, (side, examples) in zip(st.columns(2, gap="large"), found.items(), strict=True):
        column.html(pictures.similar(side, examples))
