"""The commands in docs/cli.md run as they are written."""

import contextlib
import os
import re
import signal
import socket
import subprocess

import pytest

from tests.batches import contents
from tests.emitted import run
from tests.support import samples, shell


@pytest.mark.long
def test_the_commands_here_and_on_a_cluster(example):
    here, cluster = samples("cli.md", "sh")
    run(*shell(here), cwd=example)
    named = re.findall(r"\w+/[\w/.]*", " ".join(re.findall("#.*", here)))
    assert len(named) == 4 and all((example / name).exists() for name in named)

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    *servers, client = cluster.replace("8786", str(port)).splitlines()
    with contextlib.ExitStack() as stack:
        for line, ready in zip(servers, (b"Scheduler at", b"Registered to"), strict=True):
            server = stack.enter_context(
                subprocess.Popen(shell(line), cwd=example, stderr=subprocess.PIPE, process_group=0)
            )
            stack.callback(os.killpg, server.pid, signal.SIGKILL)
            assert any(ready in said for said in server.stderr)
        run(*shell(client), cwd=example)
    assert contents(example / "far") == contents(example / "many") != {}
