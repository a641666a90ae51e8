"""An HTTP origin on loopback that records what it is asked for."""

import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from service import HOST, PATIENCE


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        self.server.last_headers = self.headers
        with suppress(ConnectionError):
            self.server.routes.get(self.path, answer(status=404))(self)

    def do_PUT(self):
        self.do_GET()

    def begin(self, status=200, **headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()

    def log_message(self, *_):
        pass


class Origin(ThreadingHTTPServer):
    """`routes` maps a request's target to a function of its `Handler`."""

    request_queue_size = 128

    def __init__(self):
        super().__init__((HOST, 0), Handler)
        self.url = f"http://{HOST}:{self.server_port}"
        self.routes = {}
        self.requests = []
        self.hung_up = []
        self.released = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.released.set()
        self.shutdown()
        self.server_close()


def answer(body=b"", status=200, **headers):
    def respond(handler):
        handler.begin(status, **{"Content_Length": len(body)} | headers)
        handler.wfile.write(body)

    return respond


def without_length(body, status=200, **headers):
    """The body ends with the connection."""

    def respond(handler):
        handler.begin(status, **headers)
        handler.wfile.write(body)

    return respond


def redirect(location, status=302):
    return answer(status=status, Location=location)


def held(body, after=0):
    """Sends `after` bytes of the body, and the rest once the origin is `released`."""

    def respond(handler):
        handler.begin(Content_Length=len(body))
        handler.wfile.write(body[:after])
        handler.server.released.wait(PATIENCE)
        handler.wfile.write(body[after:])

    return respond


def unfinished(body):
    """Sends half of the body, and notes in `hung_up` when the other side closes the connection."""

    def respond(handler):
        handler.begin(Content_Length=len(body))
        handler.wfile.write(body[: len(body) // 2])
        with suppress(ConnectionError):
            handler.rfile.read(1)
        handler.server.hung_up.append(handler.path)

    return respond


def silent(handler):
    handler.server.released.wait(PATIENCE)


def endless(chunk, pause=0, status=200):
    def respond(handler):
        handler.begin(status)
        while not handler.server.released.wait(pause):
            handler.wfile.write(chunk)

    return respond
