"""anamnex serve"""

from typing import Annotated

import typer

from anamnex.cli.options import Dictionary, Language, Model
from anamnex.errors import needs_extra


def serve(
    host: Annotated[str, typer.Option(help="Any address but loopback needs an API key.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    api_key: Annotated[
        str | None, typer.Option(envvar="ANAMNEX_API_KEY", help="Prefer the variable: other users can see options.")
    ] = None,
    model: Model = None,
    lang: Language = None,
    dictionary: Dictionary = None,
    max_request_mb: Annotated[int, typer.Option(min=1, help="Larger requests are refused.")] = 32,
) -> None:
    """Serve extraction over HTTP, with a page for pasting a note or dropping a file.

    Example: anamnex serve --port 8080
    """
    with needs_extra("serve"):
        from anamnex.integrations.server.intake import Limits
        from anamnex.integrations.server.running import run_server
    from anamnex import load

    run_server(
        load(model, lang=lang, dictionary=dictionary),
        host,
        port,
        api_key=api_key,
        limits=Limits(request_bytes=max_request_mb * 1_000_000),
        announce=lambda url: typer.echo(f"Serving on {url} (Ctrl-C stops it)", err=True),
    )
