"""Who may see the preview: whoever has its address, and no other site's page."""

import secrets
import socket
from contextlib import suppress
from ipaddress import ip_address

from aiohttp import web
from aiohttp.typedefs import Handler

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": _POLICY,
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "Server": "streamsal",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


class Guard:
    """The token begins every path. Unlike a cookie, a browser never adds it for another site."""

    def __init__(self, host: str) -> None:
        self.token = secrets.token_hex(16)
        machine = socket.gethostname()
        names = "localhost", host, machine, f"{machine.partition('.')[0]}.local"
        self._names = {name.lower() for name in names}

    @web.middleware
    async def admit(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        if problem := self._problem(request):
            raise web.HTTPForbidden(text=problem)
        if request.body_exists:
            raise web.HTTPRequestEntityTooLarge(0, text="A request may have no body.")
        return await handler(request)

    @staticmethod
    async def seal(request: web.Request, response: web.StreamResponse) -> None:
        response.headers.update(_HEADERS)

    def _problem(self, request: web.Request) -> str | None:
        given = request.raw_path.removeprefix("/").partition("/")[0]
        if not (given.isascii() and secrets.compare_digest(given, self.token)):
            return "Open the whole address that streamsal printed. Each run has a new one."
        host = request.headers.get("Host", "")
        if not self._is_ours(host):
            return "Use this machine's IP address, or start streamsal with --preview NAME:PORT."
        origin = request.headers.get("Origin")
        foreign = request.headers.get("Sec-Fetch-Site") in ("cross-site", "same-site")
        followed_link = request.headers.get("Sec-Fetch-Dest") == "document"
        if origin not in (None, f"http://{host}", f"https://{host}") or (
            foreign and not followed_link
        ):
            return "Other sites may not use the preview."
        return None

    def _is_ours(self, host: str) -> bool:
        """Any other name may be a site's own, pointed at this machine. A tunnel changes ports."""
        name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
        with suppress(ValueError):
            return bool(ip_address(name))
        return name.lower() in self._names
