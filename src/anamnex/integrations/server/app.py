"""The routes."""

from functools import partial as bound
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import Depends, FastAPI, Query, Request, Response
from fastapi.exceptions import RequestValidationError

from anamnex.document import Document
from anamnex.errors import AnamnexError, InputError
from anamnex.formats.html.view import asset
from anamnex.formats.options import ReadOptions
from anamnex.integrations.server import files, notes
from anamnex.integrations.server.guard import Guard, refusal
from anamnex.integrations.server.intake import Intake, Limits
from anamnex.integrations.server.openapi import FILE, Batch, Note, Results, components, described, json_of
from anamnex.runtime.extractor import Extractor

_JSON = "application/json"
_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_STATIC = Path(__file__).with_name("static")
# Newer versions of FastAPI report requests and errors to any OpenTelemetry collector that the process has.
_NO_TELEMETRY: Any = dict.fromkeys(["tracing", "metrics", "logs", "auto_configure"], False)


def _read_options(
    text_column: str | None = None, id_column: str | None = None, sheet: str | None = None, encoding: str | None = None
) -> ReadOptions:
    return ReadOptions(encoding, text_column=text_column, id_column=id_column, sheet=sheet, annotations=False)


_Options = Annotated[ReadOptions, Depends(_read_options)]
_Name = Annotated[str | None, Query(description="The file's name, for its ending. Without one, the body is one note.")]


def create_app(extractor: Extractor, *, api_key: str | None = None, limits: Limits | None = None) -> FastAPI:
    # FastAPI's own documentation pages load their scripts from the network.
    app = FastAPI(title="anamnex", version=version("anamnex"), docs_url=None, redoc_url=None, telemetry=_NO_TELEMETRY)
    app.add_middleware(Guard, api_key=api_key)
    app.add_exception_handler(AnamnexError, _explain)
    app.add_exception_handler(RequestValidationError, _explain)
    intake = Intake(limits or Limits())

    @app.get("/health")
    async def health() -> dict[str, str]:
        return {"status": "ok", "version": app.version}

    @app.post("/extract", **described(json_of(Note), json_of(Document)))
    async def extract(request: Request, keep_mentions: bool = False) -> Response:
        """Analyse one note."""
        work = bound(notes.extract_note, extractor, keep_mentions=keep_mentions)
        return Response(await intake.run(request, work), media_type=_JSON)

    @app.post("/extract/batch", **described(json_of(Batch), json_of(Results)))
    async def extract_batch(request: Request, keep_mentions: bool = False) -> Response:
        """Analyse many notes, far faster than one by one."""
        work = bound(notes.extract_batch, extractor, keep_mentions=keep_mentions)
        return Response(await intake.run(request, work), media_type=_JSON)

    @app.post("/extract/file", response_class=Response, **described(FILE, FILE))
    async def extract_file(
        request: Request, options: _Options, name: _Name = None, to: str = "csv", partial: bool = False
    ) -> Response:
        """Return what `anamnex extract` would write. With `partial`, notes that have faults are left out."""
        result = await intake.run(
            request, lambda body: files.convert(extractor, files.Upload(body, name, options), to, partial=partial)
        )
        headers = {"X-Anamnex-Faults": str(result.n_faults), "X-Anamnex-Losses": quote(result.losses, " ,;:()")}
        return Response(result.content, headers=headers, media_type="application/octet-stream")

    @app.post("/view", include_in_schema=False)
    async def view(request: Request, options: _Options, name: _Name = None) -> dict[str, Any]:
        shown = await intake.run(request, lambda body: files.preview(extractor, files.Upload(body, name, options)))
        return shown._asdict()

    _add_page(app)
    app.openapi()["components"] = components()
    return app


def _add_page(app: FastAPI) -> None:
    def add(name: str, content: str) -> None:
        async def send() -> Response:
            return Response(content, media_type=_MEDIA_TYPES[Path(name).suffix])

        app.add_api_route(f"/{name.removesuffix('index.html')}", send, include_in_schema=False)

    for name in ("index.html", "page.css", "page.js"):
        add(name, (_STATIC / name).read_text(encoding="utf-8"))
    for ending in ("css", "js"):
        add(f"view.{ending}", asset(ending))


async def _explain(request: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        # FastAPI's own reply repeats the input.
        return refusal(422, "; ".join(f"{fault['loc'][-1]}: {fault['msg']}" for fault in error.errors()))
    return refusal(422 if isinstance(error, InputError) else 500, str(error))
