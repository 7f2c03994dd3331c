"""What the meeting's components ask for beside the page: images, the link, and stale drafts."""

from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import Route, WebSocketRoute

from niceai.errors import UserError
from niceai.study import images
from niceai.study.meeting import orphaned_drafts
from niceai.web.meeting import link

_MOST_DRAFTS = 100


def _view(request: Request) -> Response:
    try:
        copy = images.of_case(request.state.study, request.state.user, request.path_params["alias"])
        return Response(copy.jpeg(), media_type="image/jpeg", headers={"x-copy": copy.version})
    except UserError:
        return PlainTextResponse("There is no such view to show you.", 404)


def _orphaned(request: Request) -> Response:
    names = [name for name in request.query_params.getlist("draft") if name.isprintable()]
    if len(names) > _MOST_DRAFTS:
        return PlainTextResponse(f"Ask about {_MOST_DRAFTS} drafts at a time.", 422)
    return JSONResponse(orphaned_drafts(request.state.study, request.state.user, names))


ROUTES = [Route("/meeting/views/{alias}", _view), Route("/meeting/orphaned", _orphaned)]
LINK = WebSocketRoute("/meeting/link", link.serve)
