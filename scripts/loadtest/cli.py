"""The command line of scripts/load."""

import argparse
import os
from itertools import product
from pathlib import Path
from urllib.parse import quote, urlsplit

from harness import pictures, wrk
from harness.client import Client, Request
from harness.program import CORES, count, duration, exit_status, say
from loadtest import overload, soak, steady

KEY_VARIABLE = "PANTOGRAPH_API_KEY"
CAMERA_PHOTO = pictures.JpegKind((4032, 3024), 92, 0.25)
# Many pixels in few bytes, so that the server's processing runs out long before the network does.
LIGHT_UPLOAD = pictures.JpegKind((4032, 3024), 25, 0.015)
DEFAULT_QUERY = "width=800"
PICTURE_HELP = "file to upload; may be repeated (default: a made-up 12 MP JPEG)"
QUERY_HELP = f"options of /resize for each file; may be repeated (default: {DEFAULT_QUERY})"


def base_url(text: str) -> str:
    parts = urlsplit(text)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise argparse.ArgumentTypeError("must look like http://host:port")
    return text


def parser() -> argparse.ArgumentParser:
    root = argparse.ArgumentParser(
        description="Load-test a Pantograph of your own with wrk. "
        "Exit status: 0 passed, 1 failed, 2 could not run."
    )
    scenarios = root.add_subparsers(dest="scenario", required=True)

    def scenario(name: str, about: str | None, seconds: int, time: str) -> argparse.ArgumentParser:
        sub = scenarios.add_parser(name, help=about, description=about)
        add = sub.add_argument
        add("--url", type=base_url, default="http://127.0.0.1:8080", help="default: %(default)s")
        add("--key", help=f"Bearer key (default: ${KEY_VARIABLE})")
        add("--seconds", type=duration, default=seconds, help=f"{time} (default: {seconds})")
        add("--threads", type=count, default=max(1, CORES // 4), help="wrk threads")
        if name != "overload":
            add("--connections", type=count, default=64, help="default: %(default)s")
        if name != "soak":
            add("--picture", type=Path, action="append", help=PICTURE_HELP)
            add("--query", action="append", help=QUERY_HELP)
        return sub

    scenario("steady", steady.__doc__, 10, "measured time")
    add = scenario("overload", overload.__doc__, 10, "time under the full overload").add_argument
    add("--times", type=count, default=4, help="the load, in peaks (default: %(default)s)")
    add("--step-seconds", type=duration, default=2, help="time for each step of the searches")
    add("--max-connections", type=count, default=4000, help="default: %(default)s")
    add = scenario("soak", soak.__doc__, 600, "time limit").add_argument
    add("--requests", type=count, default=300_000, help="default: %(default)s")
    add("--metrics-url", type=base_url, help="base URL of /metrics, if it has a port of its own")
    return root


def uploads(client: Client, args: argparse.Namespace, default: pictures.JpegKind) -> list[Request]:
    """The requests to repeat, each tried once."""
    bodies = [file.read_bytes() for file in args.picture or []] or [pictures.jpeg(default, seed=1)]
    requests = []
    for body, query in product(bodies, args.query or [DEFAULT_QUERY]):
        request = Request("/resize?" + quote(query.lstrip("?"), safe="=&%,:+"), body)
        route = client.expect_ok(request).headers.get("Pantograph-Route", "no route given")
        say(f"POST {request.path}, {len(body) / 1e3:.0f} kB: {route}")
        requests.append(request)
    return requests


def run(args: argparse.Namespace) -> list[str]:
    wrk.require()
    client = Client(args.url, args.key or os.environ.get(KEY_VARIABLE))
    if args.scenario == "steady":
        load = wrk.Load(uploads(client, args, CAMERA_PHOTO), args.connections, args.threads)
        return steady.run(client, load, args.seconds)
    if args.scenario == "overload":
        load = wrk.Load(uploads(client, args, LIGHT_UPLOAD), args.max_connections, args.threads)
        return overload.run(client, load, args.times, args.step_seconds, args.seconds)
    metrics = Client(args.metrics_url) if args.metrics_url else client
    return soak.run(client, metrics, args.requests, args.seconds, args.connections, args.threads)


def main() -> int:
    args = parser().parse_args()
    return exit_status(lambda: run(args))
