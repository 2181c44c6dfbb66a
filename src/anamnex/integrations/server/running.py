"""Listen on an address and serve until stopped."""

import socket
from collections.abc import Callable

import uvicorn

from anamnex.document import Document
from anamnex.errors import InputError
from anamnex.integrations.server.app import create_app
from anamnex.integrations.server.guard import is_loopback
from anamnex.integrations.server.intake import Limits
from anamnex.runtime.extractor import Extractor
from anamnex.text.language import LANGUAGES

_WARM_UP = "No fever. CRP 5 mg/L. 无发热。発熱なし。"
_SHUTDOWN_SECONDS = 30


def run_server(
    extractor: Extractor, host: str, port: int, *, api_key: str | None, limits: Limits, announce: Callable[[str], None]
) -> None:
    """`announce` is given the page's address once the server is ready. Port 0 takes any free port."""
    if not (api_key or is_loopback(host)):
        raise InputError(f"other machines could reach '{host}', so it needs an API key. Set ANAMNEX_API_KEY.")
    if api_key and not all("!" <= character <= "~" for character in api_key):
        raise InputError("the API key cannot be sent in a header. Use ASCII letters, digits and signs, with no space.")
    config = uvicorn.Config(
        create_app(extractor, api_key=api_key, limits=limits),
        # The access log holds URLs, and a careless client puts its note in one.
        access_log=False,
        log_level="warning",
        ws="none",
        timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
    )
    with _listening(host, port) as listener:
        extractor.annotate([Document(text=_WARM_UP, lang=lang) for lang in LANGUAGES])
        announce(f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}")
        uvicorn.Server(config).run([listener])


def _listening(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=2048
        )
    except OSError as error:
        cause = str(error.strerror).partition(" (while")[0]
        raise InputError(f"cannot listen on {host}, port {port} ({cause}). Choose another --host or --port.") from None
    # Connections inherit this. Without it, each small reply waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
