"""A proxy in front of a server, which makes a request slow for just as long as a test wants."""

import select
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from service import HOST


@dataclass
class Hold:
    """Stops a request once this share of its body has come."""

    share: float
    reached: threading.Event = field(default_factory=threading.Event)
    released: threading.Event = field(default_factory=threading.Event)
    client_left: threading.Event = field(default_factory=threading.Event)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.answer(self.server.target.get(self.path))

    def do_POST(self):
        length = int(self.headers["Content-Length"])
        hold = self.server.take_hold(self.path)
        body = self.rfile.read(int(length * hold.share) if hold else length)
        if hold and not self.wait_for(hold):
            return
        body += self.rfile.read(length - len(body))
        if len(body) == length:
            self.answer(self.server.target.post(self.path, body))
        elif hold:
            hold.client_left.set()

    def wait_for(self, hold):
        """Returns whether the client is still there."""
        hold.reached.set()
        while not hold.released.wait(0.02):
            # After the whole body, the only thing left to read is the connection's end.
            if hold.share == 1 and select.select([self.connection], [], [], 0)[0]:
                hold.client_left.set()
                return False
        return True

    def answer(self, reply):
        self.send_response_only(reply.status)
        for name, value in reply.headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(reply.body)

    def log_message(self, *_):
        pass


class Relay(ThreadingHTTPServer):
    def __init__(self, target):
        super().__init__((HOST, 0), Handler)
        self.target = target
        self.url = f"http://{HOST}:{self.server_port}"
        self.holds = {}
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def __exit__(self, *_):
        for hold in self.holds.values():
            hold.released.set()
        self.shutdown()
        self.server_close()

    def hold(self, text, share=1):
        """Holds the next POST whose URL has this text."""
        self.holds[text] = Hold(share)
        return self.holds[text]

    def take_hold(self, path):
        for text, hold in self.holds.items():
            if text in path and not hold.reached.is_set():
                return hold
        return None
