"""Single HTTP requests, and the same requests as raw bytes for wrk."""

from contextlib import closing
from dataclasses import dataclass, field
from http.client import HTTPConnection, HTTPException, HTTPMessage, HTTPSConnection
from urllib.parse import urlsplit

from harness.program import MeasurementError


@dataclass(frozen=True)
class Request:
    """A POST of `body` to `path`, or a GET when there is no body."""

    path: str
    body: bytes | None = field(default=None, repr=False)


@dataclass(frozen=True)
class Reply:
    status: int
    headers: HTTPMessage
    body: bytes


@dataclass(frozen=True)
class Client:
    url: str
    key: str | None = field(default=None, repr=False)

    def connect(self, timeout: float) -> HTTPConnection:
        parts = urlsplit(self.url)
        kind = HTTPSConnection if parts.scheme == "https" else HTTPConnection
        return kind(parts.netloc, timeout=timeout)

    def encode(self, request: Request) -> bytes:
        parts = urlsplit(self.url)
        method = "GET" if request.body is None else "POST"
        lines = [f"{method} {parts.path.rstrip('/')}{request.path} HTTP/1.1"]
        lines += [f"Host: {parts.netloc}"]
        lines += [f"{name}: {value}" for name, value in self._headers(request).items()]
        return "\r\n".join([*lines, "", ""]).encode() + (request.body or b"")

    def send(self, request: Request, timeout: float = 30) -> Reply:
        method = "GET" if request.body is None else "POST"
        path = urlsplit(self.url).path.rstrip("/") + request.path
        try:
            with closing(self.connect(timeout)) as connection:
                connection.request(method, path, request.body, self._headers(request))
                reply = connection.getresponse()
                return Reply(reply.status, reply.headers, reply.read())
        except (OSError, HTTPException) as error:
            raise MeasurementError(f"no reply to {request.path}: {error}") from error

    def expect_ok(self, request: Request, timeout: float = 30) -> Reply:
        reply = self.send(request, timeout)
        if reply.status != 200:
            detail = reply.body[:300].decode(errors="replace")
            raise MeasurementError(f"{request.path} answered {reply.status}: {detail}")
        return reply

    def _headers(self, request: Request) -> dict[str, str]:
        headers = {"Authorization": f"Bearer {self.key}"} if self.key else {}
        if request.body is not None:
            headers["Content-Type"] = "application/octet-stream"
            headers["Content-Length"] = str(len(request.body))
        return headers
