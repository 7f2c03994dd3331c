"""Downloads too large for Streamlit, which would hold them in memory."""

from starlette.requests import Request
from starlette.responses import FileResponse, PlainTextResponse, Response
from starlette.routing import Route

from niceai.errors import UserError
from niceai.study import backup


def _backup(request: Request) -> Response:
    try:
        path = backup.take(request.state.study, request.state.user, request.path_params["name"])
    except UserError as error:
        return PlainTextResponse(str(error), 403)
    return FileResponse(path, filename=path.name)


ROUTES = [Route("/backups/{name}", _backup)]
