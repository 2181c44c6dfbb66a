"""Who may call the server, and what may come out of it when something goes wrong."""

import hmac
import ipaddress
import logging
import re

from fastapi.datastructures import Headers
from fastapi.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from anamnex.runtime.crashes import describe_crash

_HOST = re.compile(r"(?:\[(?P<ipv6>[^\]]+)\]|(?P<name>[^:]+))(?::\d+)?")
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
_HEADERS = [
    (b"content-security-policy", _POLICY.encode()),
    (b"cache-control", b"no-store"),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
]
_log = logging.getLogger("anamnex.server")


def is_loopback(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host.lower() == "localhost"
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


def refusal(status: int, detail: str, headers: dict[str, str] | None = None) -> JSONResponse:
    return JSONResponse({"detail": detail}, status, headers)


class Guard:
    """With no key, only this machine is served. With one, every request that brings notes must carry it."""

    def __init__(self, app: ASGIApp, api_key: str | None) -> None:
        self._app, self._api_key = app, api_key

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        has_started = False

        async def send_with_headers(message: Message) -> None:
            nonlocal has_started
            if message["type"] == "http.response.start":
                has_started, message = True, {**message, "headers": [*message.get("headers", ()), *_HEADERS]}
            await send(message)

        refused = _without_key(scope, self._api_key) if self._api_key else _not_local(scope)
        try:
            await (refused or self._app)(scope, receive, send_with_headers)
        except Exception as error:
            # The web server would log the error's message, which may quote a note.
            _log.error("%s", line := describe_crash(error))
            if not has_started:
                await refusal(500, line)(scope, receive, send_with_headers)


def _without_key(scope: Scope, api_key: str) -> JSONResponse | None:
    headers = Headers(scope=scope)
    scheme, _, token = headers.get("authorization", "").partition(" ")
    given = token.strip() if scheme.lower() == "bearer" else headers.get("x-api-key", "")
    if scope["method"] in ("GET", "HEAD") or hmac.compare_digest(given.encode("latin-1"), api_key.encode()):
        return None
    detail = "The API key is missing or wrong. Send it as 'Authorization: Bearer KEY'."
    return refusal(401, detail, {"WWW-Authenticate": "Bearer"})


def _not_local(scope: Scope) -> JSONResponse | None:
    headers = Headers(scope=scope)
    # A web site can point its own name at 127.0.0.1, but then the browser sends that name.
    host = _HOST.fullmatch(headers.get("host", ""))
    if not (host and is_loopback(host["ipv6"] or host["name"])):
        return refusal(400, "The Host header is not this machine. Use localhost, or give the server an API key.")
    if "origin" in headers and headers["origin"].partition("://")[2] != host[0]:
        return refusal(403, "Pages of other sites may not call this server. Use its own page.")
    return None
