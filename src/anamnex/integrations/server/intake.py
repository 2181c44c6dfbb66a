"""Take in requests within limits, and do their work off the event loop."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple, TypeVar

from fastapi import HTTPException, Request
from starlette.requests import ClientDisconnect

Result = TypeVar("Result")

_SMALL_BYTES = 100_000


class Limits(NamedTuple):
    """`n_waiting` and `waiting_bytes` bound what the server holds at once, the requests in work included."""

    request_bytes: int = 32_000_000
    n_waiting: int = 256
    waiting_bytes: int = 128_000_000
    silent_seconds: float = 30


class Intake:
    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._n_waiting = self._n_bytes = 0
        # One thread for small requests and one for large: a note never waits for a file, and memory stays bounded.
        self._small, self._large = ThreadPoolExecutor(1), ThreadPoolExecutor(1)

    async def run(self, request: Request, work: Callable[[bytes], Result]) -> Result:
        """Read the request's body and give it to `work`."""
        body = bytearray()
        try:
            await self._read(request, body)
            if self._n_waiting >= self._limits.n_waiting:
                raise _busy()
            # A workbook is compressed, so its size says little of its work.
            lane = self._small if len(body) <= _SMALL_BYTES and not body.startswith((b"PK", b"PAR1")) else self._large
            self._n_waiting += 1
            try:
                return await asyncio.get_running_loop().run_in_executor(lane, lambda: work(bytes(body)))
            finally:
                self._n_waiting -= 1
        finally:
            self._n_bytes -= len(body)

    async def _read(self, request: Request, body: bytearray) -> None:
        self._check_size(int(request.headers.get("content-length", 0)))
        chunks = aiter(request.stream())
        try:
            while chunk := await asyncio.wait_for(anext(chunks, b""), self._limits.silent_seconds):
                body += chunk
                self._n_bytes += len(chunk)
                self._check_size(len(body))
                if self._n_bytes > max(self._limits.waiting_bytes, len(body)):
                    raise _busy()
        except (TimeoutError, ClientDisconnect):
            raise HTTPException(408, "The request stopped before its end. Send it again.") from None

    def _check_size(self, n_bytes: int) -> None:
        if n_bytes > (limit := self._limits.request_bytes):
            raise HTTPException(413, f"The request is over {limit:,} bytes. Split it, or use `anamnex extract`.")


def _busy() -> HTTPException:
    return HTTPException(503, "The server is busy. Try again in a moment.", {"Retry-After": "1"})
