"""A file at an origin that can change, fail and vanish, and what the cache says of it."""

import hashlib
import time
from email.utils import formatdate, parsedate_to_datetime

from .origin import answer
from .samples import PNG, RED, flat, pixels, save

PHOTO = "/image/web/photo.png"
BEARER = {"Authorization": "Bearer api-key"}
RED_PNG = save(flat(RED))
# A `time_to_live` that `let_expire` outlasts.
BRIEF = "50ms"


class Published:
    """A route. `sent` lists the statuses that it has answered with: only a 200 has a body."""

    def __init__(self, body=PNG):
        self.body = body
        self.modified = int(time.time()) - 3600
        self.validators = ["ETag", "Last-Modified"]
        self.status = 200
        self.sent = []

    def change(self, body, seconds_later=60):
        self.body = body
        self.modified += seconds_later

    def __call__(self, handler):
        known = {
            "ETag": f'"{hashlib.sha256(self.body).hexdigest()}"',
            "Last-Modified": formatdate(self.modified, usegmt=True),
        }
        headers = {name: known[name] for name in self.validators}
        status = self.status
        if status == 200 and self.is_known(handler.headers, headers):
            status = 304
        self.sent.append(status)
        answer(self.body if status == 200 else b"", status, **headers)(handler)

    def is_known(self, asked, ours):
        if "If-None-Match" in asked:
            return asked["If-None-Match"] == ours.get("ETag")
        since = asked["If-Modified-Since"]
        return since is not None and self.modified <= parsedate_to_datetime(since).timestamp()


def let_expire():
    time.sleep(0.06)


def tier(reply):
    assert reply.status == 200, reply
    return reply.headers["Pantograph-Cache"]


def is_red(reply):
    return (pixels(reply) == RED).all()


def purge(server, path=PHOTO):
    reply = server.request("DELETE", path, None, BEARER)
    assert (reply.status, reply.body) == (204, b"")
