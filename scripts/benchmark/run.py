"""One run of the benchmark: prepare everything, then measure row after row."""

import argparse
import json
import platform
import re
import shlex
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from datetime import date
from functools import partial
from pathlib import Path

from benchmark import catalogue, libvips, nvjpeg, photos, terminal
from benchmark.results import Results, Row
from benchmark.rig import Rig
from harness import wrk
from harness.program import CORES, MeasurementError, say


def run(args: argparse.Namespace) -> Results:
    wrk.require()
    if not args.binary.is_file():
        raise MeasurementError(f"{args.binary} is missing: cargo build --release, or use --binary")
    files = photos.find(args.photos)
    entries = _select(catalogue.entries(files, args.size_pictures), args.rows)
    with ExitStack() as stack:
        rig = _prepare(args, entries, files, stack)
        results = Results(
            command=_command(args),
            date=date.today().isoformat(),
            host=_host(),
            devices=rig.server().devices,
            libvips_version=rig.libvips.version if rig.libvips else None,
            seconds=args.seconds,
            photos={role: photo.description for role, photo in rig.photos.items()},
            rows=[],
        )
        say(f"Devices: {'; '.join(results['devices'])}\nHost: {results['host']}")
        for role, description in results["photos"].items():
            say(f"{role}: {description}")
        terminal.heading()
        for entry in entries:
            results["rows"].append(_measure(rig, entry))
            terminal.show(results["rows"][-1])
            if args.json:  # after every row, so that an interrupted run keeps what it has
                args.json.write_text(json.dumps(results, indent=1) + "\n")
    return results


def _select(entries: list[catalogue.Entry], keys: list[str] | None) -> list[catalogue.Entry]:
    known = [entry.key for entry in entries]
    if unknown := [key for key in keys or [] if key not in known]:
        raise MeasurementError(f"no row {unknown[0]!r}; there are {', '.join(known)}")
    return [entry for entry in entries if keys is None or entry.key in keys]


def _prepare(
    args: argparse.Namespace,
    entries: list[catalogue.Entry],
    files: dict[str, Path],
    stack: ExitStack,
) -> Rig:
    """Do all the work that would disturb a timing."""
    roles = list(dict.fromkeys(role for entry in entries for role in entry.photos))
    scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="pantograph-bench-")))
    workers = None if args.no_libvips else stack.enter_context(closing(libvips.Workers()))
    with ThreadPoolExecutor(CORES) as pool:
        wanted = any(entry.key == "nvjpeg" for entry in entries)
        compiled = pool.submit(nvjpeg.build, scratch) if wanted else None
        loaded = dict(zip(roles, pool.map(partial(photos.load, files), roles), strict=True))
    rig = Rig(
        binary=args.binary,
        device=args.device,
        settings=dict(args.set),
        seconds=args.seconds,
        threads=args.threads,
        fixed_connections=args.connections,
        photos=loaded,
        libvips=workers,
        nvjpeg=compiled.result() if compiled else "not built",
    )
    stack.callback(rig.close)
    return rig


def _measure(rig: Rig, entry: catalogue.Entry) -> Row:
    """A row that fails does not end the run; the next one gets a new server."""
    row = Row(key=entry.key, title=entry.title, failures=[])
    try:
        entry.measure(rig, row)
    except MeasurementError as error:
        row["failures"].append(str(error))
        if epitaph := rig.close():
            say(epitaph)
    return row


def _command(args: argparse.Namespace) -> str:
    """The command that repeats this run, without this machine's paths."""
    words = ["scripts/bench", "--device", args.device, "--seconds", f"{args.seconds:g}"]
    words += ["--threads", str(args.threads)]
    words += ["--connections", str(args.connections)] if args.connections else []
    words += ["--photos", "DIR"] if args.photos else []
    words += ["--size-pictures", "DIR"] if args.size_pictures else []
    words += ["--rows", ",".join(args.rows)] if args.rows else []
    words += ["--no-libvips"] if args.no_libvips else []
    for name, value in args.set:
        words += ["--set", f"{name}={'PATH' if '/' in value else value}"]
    return shlex.join([*words, "--write"])


def _host() -> str:
    model = re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text())
    name = model[1] if model and model[1] != "unknown" else platform.machine()
    return f"{name}, {CORES} logical cores"
