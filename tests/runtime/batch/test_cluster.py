"""A batch on a real dask scheduler and worker processes, all on loopback."""

import contextlib
import json
import os
import re
import subprocess
import sys

import pytest

from tests.batches import contents, measuring, run, start, wait_for

SERVERS = """
import asyncio, sys
import distributed

async def serve(file, role):
    where = {"host": "127.0.0.1", "scheduler_file": file, "dashboard": False}
    where["dashboard_address"] = "127.0.0.1:0"
    if role == "scheduler":
        server = distributed.Scheduler(port=0, **where)
    else:
        server = distributed.Worker(nthreads=1, local_directory=".", **where)
    async with server:
        print("ready", flush=True)
        await server.finished()

asyncio.run(serve(*sys.argv[1:]))
"""


@pytest.fixture
def serve(tmp_path):
    """Starts the `scheduler`, or a worker of another name. Each has a cache of its own."""
    blocker = tmp_path / "blocker/pixloom/__init__.py"
    blocker.parent.mkdir(parents=True)
    blocker.write_text("raise ModuleNotFoundError(\"No module named 'pixloom'\")")
    with contextlib.ExitStack() as stack:

        def serve(role, has_pixloom=True):
            (tmp_path / role).mkdir()
            own = {"GATE": str(tmp_path / "gate"), "PIXLOOM_CACHE": str(tmp_path / role)}
            own |= {} if has_pixloom else {"PYTHONPATH": str(blocker.parents[1])}
            server = subprocess.Popen(
                [sys.executable, "-c", SERVERS, tmp_path / "scheduler.json", role],
                env=os.environ | own,
                cwd=tmp_path / role,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
            )
            stack.enter_context(server)
            stack.callback(server.kill)
            assert server.stdout.readline() == b"ready\n"
            return server

        yield serve


@pytest.fixture
def address(serve, tmp_path):
    serve("scheduler", has_pixloom=False)
    return json.loads((tmp_path / "scheduler.json").read_text())["address"]


@pytest.mark.long
def test_a_run_says_that_it_waits_and_names_a_worker_without_pixloom(serve, address, tmp_path):
    with start(measuring(tmp_path, 2), tmp_path / "far", "--scheduler", address) as process:
        try:
            assert "has no worker" in process.stderr.readline()
            worker = serve("bare", has_pixloom=False)
            errors = process.communicate(timeout=100)[1]
        finally:
            process.kill()
    assert process.returncode == 1 and worker.poll() is None
    assert re.search(r"the worker tcp://127.0.0.1:\d+ has no Pixloom; install", errors), errors


@pytest.mark.long
def test_a_worker_dies_and_the_files_are_those_of_a_local_run(serve, address, tmp_path):
    workers = {server.pid: server for server in map(serve, ("first", "second"))}
    folder = tmp_path / "workspace"
    folder.mkdir()
    program = measuring(folder, 20)
    (folder / "kernels/lib").mkdir()
    (folder / "kernels/lib/__init__.py").write_text("USED = True")
    with (folder / "kernels/own.py").open("a") as kernels:
        kernels.write("from .lib import USED")
    run(program, tmp_path / "local")
    with start(program, tmp_path / "far", "--scheduler", address) as process:
        try:
            wait_for((tmp_path / "gate").exists)
            workers[int((tmp_path / "gate").read_text())].kill()
            errors = process.communicate(timeout=100)[1]
        finally:
            process.kill()
    assert process.returncode == 0, errors
    assert contents(tmp_path / "far") == contents(tmp_path / "local")
    assert len(contents(tmp_path / "far")) == 21
    assert any((tmp_path / role / "code").is_dir() for role in ("first", "second"))
    assert str(folder) not in (tmp_path / "gate.source").read_text()
