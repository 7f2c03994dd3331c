"""The address that an export downloads from. It streams, as a zip of images can outgrow memory."""

from __future__ import annotations

from dataclasses import asdict
from typing import TYPE_CHECKING
from urllib.parse import urlencode

import streamlit as st
from starlette.requests import Request as HttpRequest
from starlette.responses import PlainTextResponse, Response, StreamingResponse
from starlette.routing import Route

from niceai.errors import UserError

if TYPE_CHECKING:
    from niceai.study.exporting.exports import Export


def show_links(export: Export, suffixes: tuple[str, ...]) -> None:
    options = asdict(export.chosen.request)
    query = [("kind", export.kind), *(("dataset", name) for name in options["datasets"])]
    query += [("with", name) for name, on in options.items() if on is True]
    with st.container(horizontal=True):
        for suffix in suffixes:
            st.link_button(
                f"Download {export.file_name(suffix)}",
                f"exports/file?{urlencode([*query, ('suffix', suffix)])}",
                type="primary" if suffix == suffixes[0] else "secondary",
                icon=":material/download:",
            )


def _download(http: HttpRequest) -> Response:
    # Imported here to keep pandas out of a server that only serves readers.
    from niceai.study.exporting import exports
    from niceai.study.exporting.selection import Request

    query = http.query_params
    options = query.getlist("with")
    request = Request(
        tuple(query.getlist("dataset")),
        identifiers="identifiers" in options,
        aliases="aliases" in options,
        history="history" in options,
        imported_boxes="imported_boxes" in options,
    )
    suffix = query.get("suffix", "")
    try:
        export = exports.prepare(http.state.study, http.state.user, query.get("kind", ""), request)
        pieces = export.stream(suffix)
    except UserError as error:
        return PlainTextResponse(str(error), 403)
    saved_as = {"content-disposition": f'attachment; filename="{export.file_name(suffix)}"'}
    return StreamingResponse(pieces, headers=saved_as, media_type="application/octet-stream")


ROUTES = [Route("/exports/file", _download)]
