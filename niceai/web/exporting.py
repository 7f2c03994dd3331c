"""The address that an export downloads from. It streams, as a zip of images can outgrow memory."""

from __future__ import annotations

from typing import TYPE_CHECKING
from urllib.parse import urlencode

from starlette.requests import Request as HttpRequest
from starlette.responses import PlainTextResponse, Response, StreamingResponse
from starlette.routing import Route

from niceai.errors import UserError

if TYPE_CHECKING:
    from niceai.study.exporting.selection import Request


def address(kind: str, request: Request, suffix: str) -> str:
    """Relative to a page, so that it holds under a proxy's sub-path."""
    query = {"kind": kind, "dataset": request.datasets, "with": request.options, "suffix": suffix}
    return f"exports/file?{urlencode(query, doseq=True)}"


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
    name = exports.file_name(http.state.study, export.kind, suffix)
    saved_as = {"content-disposition": f'attachment; filename="{name}"'}
    return StreamingResponse(pieces, headers=saved_as, media_type="application/octet-stream")


ROUTES = [Route("/exports/file", _download)]
