"""A proxy on loopback in front of the test server. It counts requests, slows them, or fails them."""

import http.client
import socket
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Literal

from lab import ENDPOINT


@dataclass
class Fault:
    """What the client gets in place of its answer: an error, a dropped connection, or half of the body."""

    answer: tuple[int, str] | Literal["drop", "half"]
    takes_effect: bool = False
    # Called just before the client is answered.
    then: Callable[[], object] = lambda: None


def error(status: int, code: str, more: str = "") -> tuple[int, str]:
    return status, f"<Error><Code>{code}</Code><Message>on purpose</Message>{more}</Error>"


class Proxy(ThreadingHTTPServer):
    """`fault` is asked about each request, with its number and its first line."""

    request_queue_size = 1024

    def __init__(
        self,
        fault: Callable[[int, str], Fault | None] = lambda _number, _line: None,
        delay: float = 0,
        bytes_per_second: float = float("inf"),
    ) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.fault, self.delay, self.bytes_per_second = fault, delay, bytes_per_second
        self.requests: list[str] = []
        self.headers: list[dict[str, str]] = []
        self.bytes_sent = 0
        self.lock = threading.Lock()
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Proxy

    def handle(self) -> None:
        self.upstream = http.client.HTTPConnection(ENDPOINT.removeprefix("http://"))
        try:
            super().handle()
        except ConnectionError:
            pass  # The client was killed, or has gone.
        finally:
            self.upstream.close()

    def relay(self) -> None:
        proxy, length = self.server, int(self.headers.get("Content-Length", 0))
        sent = self.rfile.read(length)
        if len(sent) < length:
            raise ConnectionAbortedError
        with proxy.lock:
            fault = proxy.fault(len(proxy.requests), self.requestline)
            proxy.requests.append(self.requestline)
            proxy.headers.append({name.lower(): value for name, value in self.headers.items()})
        status, headers, body = 500, {}, b""
        if not fault or fault.takes_effect:
            self.upstream.request(self.command, self.path, sent, dict(self.headers))
            response = self.upstream.getresponse()
            status, headers, body = response.status, dict(response.getheaders()), response.read()
            headers.pop("Transfer-Encoding", None)
        if fault:
            fault.then()
            if isinstance(fault.answer, tuple):
                status, headers, body = fault.answer[0], {}, fault.answer[1].encode()
        if self.command == "HEAD":
            body = b""
        else:
            headers["Content-Length"] = str(len(body))
        time.sleep(proxy.delay + (len(sent) + len(body)) / proxy.bytes_per_second)
        with proxy.lock:
            proxy.bytes_sent += len(body)
        head = f"HTTP/1.1 {status} -\r\n" + "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        if not fault or fault.answer != "drop":
            self.wfile.write(f"{head}\r\n".encode())
            self.wfile.write(body[: len(body) // 2] if fault and fault.answer == "half" else body)
        if fault and fault.answer in ("drop", "half"):
            self.connection.shutdown(socket.SHUT_RDWR)
            self.close_connection = True

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = relay
