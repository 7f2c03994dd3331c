"""The entry point for `streamlit run app.py`."""

import streamlit as st

from niceai.web.app import main, parts

app = st.App(main, **parts())
