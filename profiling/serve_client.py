"""Starts `meros serve` on a free port of loopback, and talks to it there. For the tests and the benchmark."""

import http.client
import json
import re
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

LOOPBACK = "127.0.0.1"
PATIENCE = 300  # seconds


def until(condition: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)


@dataclass(frozen=True)
class Reply:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def json(self) -> Any:
        return json.loads(self.body)


def reply_on(connection: http.client.HTTPConnection) -> Reply:
    """Also closes the connection."""
    try:
        response = connection.getresponse()
        return Reply(response.status, response.headers, response.read())
    finally:
        connection.close()


class Server:
    def __init__(self, program: object, *arguments: object) -> None:
        self.folder = tempfile.TemporaryDirectory()
        self.log_path = Path(self.folder.name) / "log"
        with self.log_path.open("wb") as log:
            self.process = subprocess.Popen([str(program), "serve", "--port", "0", *map(str, arguments)], stderr=log)
        listening = re.compile(rf"listening on http://{LOOPBACK}:(\d+)/\n")
        until(lambda: listening.search(self.log()) or self.process.poll() is not None, "the server")
        found = listening.search(self.log())
        assert found, self.log()
        self.port = int(found[1])

    def log(self) -> str:
        return self.log_path.read_text(encoding="utf-8", errors="replace")

    def stop(self) -> None:
        """Fails unless the server ends cleanly."""
        self.process.terminate()
        status, log = self.process.wait(PATIENCE), self.log()
        self.folder.cleanup()
        assert status == 0, f"the server ended with {status}:\n{log[-8000:]}"

    def send(
        self, method: str, address: str, body: Any = None, headers: Mapping[str, str] | None = None
    ) -> http.client.HTTPConnection:
        connection = http.client.HTTPConnection(LOOPBACK, self.port, timeout=PATIENCE)
        connection.request(method, address, body, headers or {})
        return connection

    def get(self, address: str, headers: Mapping[str, str] | None = None) -> Reply:
        return reply_on(self.send("GET", address, headers=headers))

    def info(self) -> Any:
        return self.get("/api/v1/info").json

    def start(
        self, command: str, body: Any, headers: Mapping[str, str] | None = None, /, **parameters: object
    ) -> http.client.HTTPConnection:
        return self.send("POST", f"/api/v1/{command}?{urlencode(parameters)}", body, headers)

    def post(self, command: str, body: Any, headers: Mapping[str, str] | None = None, /, **parameters: object) -> Reply:
        return reply_on(self.start(command, body, headers, **parameters))

    def peak_bytes(self) -> int:
        status = Path(f"/proc/{self.process.pid}/status").read_text(encoding="utf-8")
        return int(status.split("VmHWM:")[1].split()[0]) << 10
