import asyncio
import threading

import httpx
import pytest
from fastapi import FastAPI, Request

from anamnex.integrations.server.guard import Guard
from anamnex.integrations.server.intake import Intake, Limits


def client_of(work, **limits):
    app, intake = FastAPI(), Intake(Limits(**limits))
    app.add_middleware(Guard, api_key=None)

    @app.post("/")
    async def route(request: Request):
        return await intake.run(request, work)

    return httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://localhost")


@pytest.mark.parametrize("limit", [{"n_waiting": 2}, {"waiting_bytes": 25}])
def test_overload_is_refused_at_once_and_passes(limit):
    release = threading.Event()
    client = client_of(lambda body: release.wait(60) and len(body), **limit)

    async def run():
        requests = [asyncio.create_task(client.post("/", content=b"x" * 10)) for _ in range(3)]
        refused = await next(asyncio.as_completed(requests))
        release.set()
        assert (refused.status_code, refused.headers["Retry-After"]) == (503, "1")
        assert sorted(reply.status_code for reply in await asyncio.gather(*requests)) == [200, 200, 503]
        assert (await client.post("/", content=b"x" * 20)).json() == 20

    asyncio.run(run())


def test_a_note_does_not_wait_for_a_large_request():
    release = threading.Event()
    client = client_of(lambda body: len(body) < 10 or release.wait(60))

    async def run():
        large = asyncio.create_task(client.post("/", content=b"x" * 200_000))
        small = await asyncio.create_task(client.post("/", content=b"x"))
        assert small.json() and not large.done()
        release.set()
        assert (await large).json()

    asyncio.run(run())


def test_a_stalled_request_and_an_announced_large_one_are_not_waited_for():
    async def stalling():
        yield b"x"
        await asyncio.Event().wait()

    client = client_of(len, silent_seconds=0.05)
    assert asyncio.run(client.post("/", content=stalling())).status_code == 408
    assert asyncio.run(client.post("/", content=stalling(), headers={"Content-Length": "9" * 12})).status_code == 413


def test_a_crash_shows_no_note_text(caplog):
    reply = asyncio.run(client_of(float).post("/", content="Zebediah has syphilis."))
    assert reply.status_code == 500
    assert "ValueError" in reply.text and "ValueError" in caplog.text
    assert "Zebediah" not in reply.text + caplog.text
