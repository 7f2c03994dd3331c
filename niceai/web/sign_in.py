"""Plain forms for signing in and out, since only an HTTP response can set an HttpOnly cookie."""

from jinja2 import Environment, PackageLoader
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Route

from niceai.errors import UserError
from niceai.nice import NOT_A_DEVICE
from niceai.study import access, accounts, invitations, sessions, settings
from niceai.study.blinding import Phase
from niceai.study.workspace import Study
from niceai.web import warm_up
from niceai.web.session import cookie_name
from niceai.web.sign_out import left_cookie_name

_TEMPLATES = Environment(loader=PackageLoader("niceai.web"), autoescape=True)
_LARGEST_FORM = 16_384


def _form(request: Request, error: str = "", name: str = "", status: int = 200) -> Response:
    study, invited = request.state.study, None
    if token := request.query_params.get("invitation"):
        try:
            invited = invitations.invited(study, token).name
        except UserError as refusal:
            error, status = str(refusal), 410
    page = _TEMPLATES.get_template("sign_in.html").render(
        first=not token and sessions.needs_first_account(study),
        invited=invited,
        invitation=token,
        shortest=accounts.SHORTEST_PASSWORD,
        synthetic=settings.get(study).synthetic,
        notice=NOT_A_DEVICE,
        scripts=warm_up.scripts("index", *warm_up.CHART_SCRIPTS),
        error=error,
        name=name,
    )
    return HTMLResponse(page, status)


async def _submit(request: Request) -> Response:
    if not 0 <= int(request.headers.get("content-length", -1)) <= _LARGEST_FORM:
        return Response("The form is too large.", 413)
    async with request.form(max_files=0) as form:
        fields = {key: str(value) for key, value in form.items()}
    return await run_in_threadpool(_sign_in, request, fields)


def _sign_in(request: Request, fields: dict[str, str]) -> Response:
    study, address = request.state.study, request.state.address
    name, password = fields.get("name", ""), fields.get("password", "")
    try:
        if "token" in fields:
            sessions.add_first_account(study, fields["token"], name, password)
        if invitation := request.query_params.get("invitation"):
            name = _accept(study, invitation, fields)
        token = sessions.sign_in(
            study, name, password, request.client.host if request.client else ""
        )
    except UserError as error:
        status = 429 if isinstance(error, sessions.Throttled) else 400
        return _form(request, str(error), name, status)
    # Somebody else's session in this browser ends here, and their open tabs with it.
    if earlier := request.cookies.get(cookie_name(study)):
        sessions.sign_out(study, earlier)
    user = sessions.user_of(study, token)
    reading = (
        user
        and not user.is_coordinator
        and any(
            permit.assigned and permit.phase is Phase.READING and not permit.blindfolded
            for permit in access.permits(study, user).values()
        )
    )
    response = RedirectResponse(f"{address.base}/{'grade' if reading else ''}", 303)
    response.delete_cookie(left_cookie_name(study), path=address.base or "/")
    response.set_cookie(
        cookie_name(study),
        token,
        path=address.base or "/",
        secure=bool(address.url),
        httponly=True,
        samesite="strict",
    )
    return response


def _accept(study: Study, invitation: str, fields: dict[str, str]) -> str:
    """The invited person's name, once their password is set."""
    if fields.get("password") != fields.get("again"):
        raise UserError("The two passwords differ.")
    try:
        return invitations.accept(study, invitation, fields.get("password", "")).name
    except invitations.SpentLink:
        # A double click sends the form twice. The second is an ordinary sign-in, checked as such.
        return fields.get("name", "")


def _sign_out(request: Request) -> Response:
    study, address = request.state.study, request.state.address
    sessions.sign_out(study, request.cookies[cookie_name(study)])
    response = RedirectResponse(f"{address.base}/login", 303)
    response.delete_cookie(cookie_name(study), path=address.base or "/")
    return response


ROUTES = [
    Route("/login", _form, methods=["GET"]),
    Route("/login", _submit, methods=["POST"]),
    # A link can do this: the cookie is SameSite=Strict, so only our own pages send it.
    Route("/logout", _sign_out, methods=["GET"]),
]
