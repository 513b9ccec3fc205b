"""A server on loopback that serves made-up files, and misbehaves as it is told."""

import contextlib
import re
import socketserver
import threading
import zlib
from http.server import BaseHTTPRequestHandler
from typing import NamedTuple


class Request(NamedTuple):
    path: str
    first: int
    is_probe: bool


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *_):
        pass

    def answer(self, status, headers, body=b""):
        self.send_response(status)
        for name, value in headers.items():
            if value is not None:
                self.send_header(name, value)
        self.send_header("Connection", "close")
        self.end_headers()
        with contextlib.suppress(OSError):
            self.wfile.write(body)

    def do_GET(self):
        server = self.server
        wanted = re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers["Range"] or "")
        request = Request(self.path, int(wanted[1]) if wanted else 0, bool(wanted and wanted[2]))
        server.requests.append(request)
        fault = server.always | (server.faults.pop(0) if server.faults and not request.is_probe else {})
        if "then" in fault:
            fault["then"]()
        content = server.files.get(self.path.rsplit("/", 1)[-1])
        if "redirect" in fault and not self.path.startswith("/moved/"):
            return self.answer(302, {"Location": fault["redirect"] + self.path, "Content-Length": 0})
        if "status" in fault or content is None:
            return self.answer(fault.get("status", 404), {"Content-Length": 4}, b"oops")
        status, body, headers = 200, content, {"ETag": f'"{zlib.crc32(content)}"'}
        if wanted and not fault.get("ignores_ranges"):
            if request.first >= len(content):
                return self.answer(416, {"Content-Length": 0})
            status, body = 206, content[request.first :][: 1 if request.is_probe else fault.get("largest_part")]
            last, size = request.first + len(body) - 1, fault.get("claimed_size", len(content))
            headers["Content-Range"] = f"bytes {request.first}-{last}/{size}"
        self.answer(
            status, headers | {"Content-Length": len(body)} | fault.get("headers", {}), body[: fault.get("cut")]
        )
        if fault.get("stalls"):
            server.is_closing.wait()
        return None


class Server(socketserver.ThreadingTCPServer):
    """Files are found by the last part of their path. Each request for more than a file's size takes the next of
    `faults`; `always` applies to every request."""

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_address[1]}"
        self.files, self.faults, self.always, self.requests = {}, [], {}, []
        self.is_closing = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.02,)).start()

    def __exit__(self, *_):
        self.is_closing.set()
        self.shutdown()
        self.server_close()

    def starts(self):
        """Where each request for a file's content started."""
        return [request.first for request in self.requests if not request.is_probe]
