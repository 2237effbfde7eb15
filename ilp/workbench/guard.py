"""Who may talk to the workbench: one ASGI middleware in front of every page, file and websocket.

A browser sends a host's cookies to all of its ports. So the pages live under a secret path, and
the cookie is bound to that path: no other local server can make the browser ask for it.
"""

from dataclasses import dataclass, field
from functools import partial
from secrets import compare_digest, token_urlsafe

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

HOST = "127.0.0.1"
COOKIE = "sortal"

_POLICY = (
    "default-src 'self'; script-src 'self' 'unsafe-inline' 'unsafe-eval'; "  # Vue needs both.
    "style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; font-src 'self' data:; "
    "object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


@dataclass
class Keys:
    """The secrets of one run of the server."""

    port: int
    token: str = field(default_factory=token_urlsafe, repr=False)
    session: str = field(default_factory=token_urlsafe, repr=False)
    path: str = field(default_factory=lambda: f"/{token_urlsafe(12)}", repr=False)
    ticket: str | None = field(default=None, repr=False)

    @property
    def address(self) -> str:
        return f"http://{HOST}:{self.port}/?token={self.token}"

    def single_use_address(self) -> str:
        """For a browser's command line, which other users of the machine can read."""
        self.ticket = token_urlsafe()
        return f"http://{HOST}:{self.port}/?token={self.ticket}"

    def admits(self, token: str) -> bool:
        if self.ticket is not None and _same(token, self.ticket):
            self.ticket = None
            return True
        return _same(token, self.token)


class AccessGuard:
    def __init__(self, app: ASGIApp, keys: Keys) -> None:
        self.app, self.keys = app, keys
        self.hosts = {f"{name}:{keys.port}" for name in (HOST, "localhost")}
        if keys.port == 80:
            self.hosts |= {HOST, "localhost"}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self.app(scope, receive, send)
            return
        answer = self._own_answer(HTTPConnection(scope))
        if answer is not None and scope["type"] == "websocket":
            await send({"type": "websocket.close", "code": 1008})  # The client sees 403.
        else:
            await (answer or self.app)(scope, receive, partial(_send_with_headers, send))

    def _own_answer(self, request: HTTPConnection) -> Response | None:
        """A refusal, or the exchange of the token for the cookie. None lets the request in."""
        hosts = [host.lower() for host in request.headers.getlist("host")]
        if len(hosts) != 1 or hosts[0] not in self.hosts:
            return PlainTextResponse("The workbench answers only at its own address.", 403)
        if any(origin != f"http://{hosts[0]}" for origin in request.headers.getlist("origin")):
            return PlainTextResponse("The workbench answers only its own pages.", 403)
        inside = request.scope["path"].startswith(f"{self.keys.path}/")
        if inside and _same(request.cookies.get(COOKIE, ""), self.keys.session):
            return None
        if not self.keys.admits(request.query_params.get("token", "")):
            return PlainTextResponse("Open the address that `sortal workbench` printed.", 401)
        welcome = RedirectResponse(f"{self.keys.path}/", 303, {"Cache-Control": "no-store"})
        # Strict would drop the cookie when the address is clicked in a notebook or a web terminal.
        welcome.set_cookie(
            COOKIE, self.keys.session, path=self.keys.path, httponly=True, samesite="lax"
        )
        return welcome


async def _send_with_headers(send: Send, message: Message) -> None:
    if message["type"] == "http.response.start":
        MutableHeaders(scope=message).update(_HEADERS)
    await send(message)


def _same(given: str, secret: str) -> bool:
    return compare_digest(given.encode(errors="replace"), secret.encode())
