"""The routes under /ui/: signing in, showing a page, and taking a form."""

import hmac
from collections.abc import Callable
from contextlib import suppress
from importlib.resources import files
from typing import Any
from urllib.parse import parse_qsl, quote, urlencode

import anyio.to_thread
import jinja2
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from pumice.code.instruction_files import OUTDATED
from pumice.errors import InvalidInput, NotFound, PumiceError
from pumice.privacy.credentials import redact
from pumice.records.memory_text import default_title
from pumice.records.model import KINDS
from pumice.server.access import concealed, cookie_name, status_of, token_of
from pumice.server.backends.backend import Backend
from pumice.server.tokens import Forbidden
from pumice.server.ui import contents, markup
from pumice.server.ui.decisions import DECISIONS, MESSAGES, Form
from pumice.server.ui.viewers import TokenHolder, Viewer

_PAGES = {
    "": contents.memories,
    "memory": contents.memory,
    "review": contents.review,
    "learned": contents.learned,
    "handoffs": contents.handoffs,
    "sessions": contents.sessions,
}
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; form-action 'self'; "
    "base-uri 'none'; frame-ancestors 'none'",
    # Under `no-referrer`, a browser posts our own forms with `Origin: null`, which is refused.
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
_MAX_FIELDS = 20
_MAX_PAGE_DIGITS = 4

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_TEMPLATES.globals |= {"kinds": KINDS, "outdated": OUTDATED}
_TEMPLATES.filters |= {
    "markdown": markup.note_html,
    "diff_lines": markup.diff_lines,
    "obsidian": markup.obsidian_url,
    "digest": contents.changes_digest,
    "default_title": default_title,
}


def server_routes(backend: Backend) -> list[Route]:
    def holder(request: Request) -> Viewer:
        return TokenHolder(backend, token_of(request), request.query_params.get("project", ""))

    return page_routes(holder)


def page_routes(viewer_of: Callable[[Request], Viewer]) -> list[Route]:
    stylesheet = files(__package__).joinpath("style.css").read_bytes()

    def style(request: Request) -> Response:
        return Response(stylesheet, headers=_HEADERS, media_type="text/css")

    async def page(request: Request) -> Response:
        visit = _Visit(request, viewer_of(request))
        return await anyio.to_thread.run_sync(visit.answer, await request.body())

    return [
        Route("/ui/style.css", style, include_in_schema=False),
        Route("/ui", page, include_in_schema=False),
        Route("/ui/{page:path}", page, methods=["GET", "POST"], include_in_schema=False),
    ]


class _Visit:
    """One request. A form is posted to the page that it is on, which can then show a refusal."""

    def __init__(self, request: Request, viewer: Viewer) -> None:
        self._request, self._viewer = request, viewer
        self._page: str = request.path_params.get("page", "")
        self._secret: str = request.scope["secret"]
        self._csrf = hmac.new(self._secret.encode(), b"form", "sha256").hexdigest()
        self._form: Form = {}
        asked = request.query_params
        number = asked.get("page", "")
        is_number = number.isdecimal() and len(number) <= _MAX_PAGE_DIGITS
        texts: dict[str, Any] = {name: asked.get(name, "") for name in contents.PageQuery._fields}
        self._query = contents.PageQuery(**texts)._replace(
            page=max(1, int(number)) if is_number else 1
        )

    def answer(self, body: bytes) -> Response:
        try:
            if self._request.method == "POST":
                return self._decide(body)
            return self._sign_in() if self._request.scope["secret_in_path"] else self._show()
        except PumiceError as error:
            refusal = self._refusal(error)
        if self._form:
            with suppress(PumiceError):
                return self._show(**refusal)
        return self._render("refusal", **refusal)

    def _sign_in(self) -> Response:
        request = self._request
        response = self._redirect(f"/ui/{quote(self._page)}?{request.query_params}".rstrip("?"))
        # A strict cookie would be held back from this redirect when the link is on another site.
        response.set_cookie(
            cookie_name(request.headers),
            self._secret,
            path="/ui",
            secure=request.scope["scheme"] == "https",
            httponly=True,
            samesite="lax",
        )
        return response

    def _show(self, **refusal: Any) -> Response:
        viewer = self._viewer
        if self._page not in _PAGES or (self._page == "sessions" and not viewer.is_owner):
            raise NotFound("There is no such page", hint="Choose one from the menu.")
        if not (viewer.is_owner or viewer.project or self._page):
            return self._render("projects", projects=viewer.projects(), **refusal)
        gather = _PAGES[self._page]
        content = viewer.read(lambda space: gather(space, self._query) | contents.frame(space))
        return self._render(gather.__name__, **content, **refusal)

    def _decide(self, body: bytes) -> Response:
        try:
            fields = parse_qsl(body.decode(), True, errors="strict", max_num_fields=_MAX_FIELDS)
        except ValueError as error:
            raise InvalidInput("The form cannot be read", hint="Send it as UTF-8.") from error
        form = self._form = {"id": "", **dict(fields)}
        token_of(self._request).require(self._viewer.project, write=True)
        if not hmac.compare_digest(form.get("csrf", "").encode(), self._csrf.encode()):
            raise Forbidden("That form is not from this sign-in", hint="Check it, and try again.")
        if (decision := DECISIONS.get(form.get("do", ""))) is None:
            raise InvalidInput("The form asks for nothing", hint="Use one of its buttons.")
        if "anchors" in form and not self._viewer.is_owner:
            raise Forbidden("Anchors cannot be set here", hint="Do it in a connected checkout.")
        done = self._viewer.write(lambda space: decision(space, form))
        query = self._query
        return self._redirect(self._url(self._page, id=query.id, page=query.page, done=done))

    def _refusal(self, error: PumiceError) -> dict[str, Any]:
        status, text = status_of(error), redact(str(error)).text
        if status is None and not self._viewer.is_owner:
            text = f"{concealed(error)}. Try again in a moment."
        return {"status": status or 503, "refusal": text}

    def _render(self, template: str, status: int = 200, **content: Any) -> Response:
        done = self._request.query_params.getlist("done")
        html = _TEMPLATES.get_template(f"{template}.html").render(
            **content,
            page=self._page,
            query=self._query,
            typed=self._form if "body" in self._form else None,
            messages=[text for name, text in MESSAGES.items() if name in done],
            project=self._viewer.project,
            is_owner=self._viewer.is_owner,
            can_write=not token_of(self._request).read_only,
            csrf=self._csrf,
            url=self._url,
        )
        return Response(html.encode("utf-8", "replace"), status, _HEADERS, "text/html")

    def _redirect(self, url: str) -> Response:
        return RedirectResponse(url, 303, _HEADERS)

    def _url(self, to: str, **asked: object) -> str:
        values = {"project": self._viewer.project, **asked}
        given = {name: value for name, value in values.items() if value not in ("", 1)}
        return f"/ui/{quote(to)}?{urlencode(given, doseq=True, errors='replace')}".rstrip("?")
