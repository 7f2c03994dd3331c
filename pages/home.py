"""Where each dataset stands, and what to do next."""

import streamlit as st

from niceai.study import datasets
from niceai.study.blinding import Phase, View
from niceai.web import warm_up
from niceai.web.navigation import page
from niceai.web.session import current
from niceai.web.text import plain

PURPOSES = {"A": "Trains the network", "B": "Fits the NICE scores"}
COLOURS = {
    Phase.SETUP: "gray",
    Phase.READING: "blue",
    Phase.ADJUDICATING: "orange",
    Phase.OPEN: "green",
}


def next_steps(view: View) -> dict[str, str]:
    if view.blindfolded:
        return {"assisted": "Go on with your assisted round"}
    if view.phase is Phase.OPEN and view.name == "A":
        return {"model": "See the model"}
    if view.phase is Phase.OPEN:
        return {"compare": "See the AI beside the readers", "agreement": "See the agreement"}
    if view.phase is Phase.ADJUDICATING:
        return {"meeting": "Settle the disputed cases", "agreement": "See the agreement"}
    steps = {"grade": "Grade your cases"} if view.assigned and view.phase is Phase.READING else {}
    if view.user.is_coordinator and view.phase is Phase.READING:
        steps["datasets"] = "Follow the readers' progress"
    elif view.user.is_coordinator:
        steps |= {"images": "Review the images", "datasets": "Assign readers"}
    return steps


study, user = current()
st.title(f"Welcome, {plain(user.name)}")
views = datasets.listed(study, user)

if not views and user.is_coordinator:
    st.write("This study is empty. Three steps get your readers grading:")
    st.page_link(page("import"), label="1\\. Import images, with a table of cases if you have one")
    st.page_link(page("people"), label="2\\. Add your readers")
    st.page_link(page("datasets"), label="3\\. Assign them to a dataset")
elif not views:
    st.info("There is nothing for you yet. Datasets appear here as a coordinator makes them ready.")

for view in views:
    with st.container(border=True, horizontal=True, vertical_alignment="center", gap="medium"):
        purpose = "Practice" if view.practice else PURPOSES.get(view.name, "Tests the model")
        st.markdown(f"**Dataset {plain(view.name)}**  \n:small[:gray[{purpose}]]", width=240)
        st.markdown(f":{COLOURS[view.phase]}-badge[{view.phase}]", width=130)
        for name, label in next_steps(view).items():
            st.page_link(
                page(name),
                label=label,
                icon=":material/arrow_forward:",
                query_params={"dataset": view.name},
                width=280,
            )

if any(view.phase in (Phase.ADJUDICATING, Phase.OPEN) for view in views):
    warm_up.start()
