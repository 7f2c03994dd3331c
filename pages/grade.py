"""The reading room."""

import streamlit as st

from niceai.web.reading.room import show_room
from niceai.web.session import current

study, user = current()
show_room(study, user, st.query_params.get("dataset"))
