"""Clients that are too slow, too rude or too foreign for `service`, and ways to watch a server."""

import http.client
import json
import select
import socket
import subprocess

from service import Reply, environment
from watching import eventually, metric

# Seconds. Only a failing test waits this long.
BOUND = 30
MIB = 1 << 20


class Wire:
    """One connection, on which a test decides when each byte is sent and read."""

    def __init__(self, server):
        self.socket = socket.create_connection(server.address, timeout=BOUND)
        self.send = self.socket.sendall
        self._response = None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        if self._response:
            self._response.close()
        self.socket.close()

    def announce(self, path, length, *headers):
        """Sends the head of a POST. Without a length, the body is to be chunked."""
        framing = "Transfer-Encoding: chunked" if length is None else f"Content-Length: {length}"
        lines = [f"POST {path} HTTP/1.1", "Host: localhost", framing, *headers, "", ""]
        self.send("\r\n".join(lines).encode())
        return self

    def post(self, path, body, *headers):
        self.announce(path, len(body), *headers).send(body)
        return self

    def peek_status(self):
        """The status of the next reply, even a 100, which stays unread."""
        return int(self.socket.recv(12, socket.MSG_PEEK).split()[1])

    def response(self):
        """The next final reply, with its body unread."""
        self._response = http.client.HTTPResponse(self.socket)
        self._response.begin()
        return self._response

    def reply(self):
        response = self.response()
        return Reply(response.status, response.headers, response.read())

    def through_first_jpeg(self):
        """A multipart reply, up to the end of its first JPEG."""
        response, received = self.response(), b""
        while b"\xff\xd9\r\n" not in received:
            more = response.read1()
            assert more, "the reply ended"
            received += more
        return received

    def has_news(self):
        """Whether something has arrived, or the connection has ended."""
        return bool(select.select([self.socket], [], [], 0)[0])

    def until_closed(self):
        """Everything that arrives before the server ends the connection."""
        received = b""
        try:
            while more := self.socket.recv(MIB):
                received += more
        except ConnectionResetError:
            pass
        return received


def reserved(server):
    return metric(server, "memory_reserved_bytes")


def has_jobs(server, count):
    return eventually(lambda: metric(server, "queue_depth") == count)


def comes_to_rest(server):
    return has_jobs(server, 0) and eventually(lambda: reserved(server) == 0)


def tool(*command, stdin=b""):
    """The output of a client program, which must succeed and uses no proxy."""
    env = environment({"no_proxy": "*", "NO_PROXY": "*"})
    done = subprocess.run(command, input=stdin, env=env, capture_output=True, timeout=2 * BOUND)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout


def curl(*arguments, stdin=b""):
    return tool("curl", "--disable", "--silent", "--show-error", *arguments, stdin=stdin)


def node(script, url, picture):
    """Runs `script`, which sees `url` and `picture`, and returns what it returns."""
    program = f"""
        import {{ readFileSync }} from "node:fs";
        const [url, picture] = [process.argv[1], readFileSync(0)];
        console.log(JSON.stringify(await (async () => {{ {script} }})()));
    """
    return json.loads(tool("node", "--input-type=module", "--eval", program, url, stdin=picture))
