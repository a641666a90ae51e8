"""The command line of scripts/bench."""

import argparse
import json
from pathlib import Path

from benchmark import catalogue, page, photos, terminal
from benchmark.results import Results
from benchmark.run import run
from harness.program import CORES, MeasurementError, count, duration, exit_status

ROOT = Path(__file__).resolve().parents[2]
PAGE = ROOT / "docs/performance.md"


def setting(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals or "." not in name:
        raise argparse.ArgumentTypeError("must look like section.key=value")
    return name, value


def parser() -> argparse.ArgumentParser:
    rows = "".join(f"\n  {entry.key:<16}{entry.title}" for entry in catalogue.entries({}))
    root = argparse.ArgumentParser(
        description="Measure Pantograph over HTTP beside libvips in-process.\nExit status: 0, "
        "even if a target is missed; 1 if a request failed; 2 if it could not run.",
        epilog=f"rows:{rows}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = root.add_argument
    add("--binary", type=Path, default=ROOT / "target/release/pantograph", metavar="FILE")
    add("--device", choices=["auto", "gpu", "opencl", "cpu"], default="gpu", help="default: gpu")
    add(
        "--photos",
        type=Path,
        metavar="DIR",
        help=f"JPEGs whose names contain {', '.join(photos.KINDS)}; any that are missing are made "
        "up. If none has such a name, each JPEG gets a row of its own: photo-1, photo-2 and on",
    )
    add(
        "--size-pictures",
        type=Path,
        metavar="DIR",
        help="the pictures for the row compression (default: made-up ones)",
    )
    add("--rows", type=lambda text: text.split(","), metavar="A,B", help="default: all")
    add("--seconds", type=duration, default=3, help="measured time for each load (default: 3)")
    add("--connections", type=count, help="default: 8 a core; 2 a core for CPU-bound rows")
    add("--threads", type=count, default=max(1, CORES // 2), help="wrk's (default: half the cores)")
    add("--no-libvips", action="store_true", help="measure only the server")
    add("--set", type=setting, action="append", default=[], metavar="SECTION.KEY=VALUE")
    add("--json", type=Path, metavar="FILE", help="save all results")
    add("--from-json", type=Path, metavar="FILE", help="take saved results, and measure nothing")
    add("--write", action="store_true", help="update docs/performance.md and its charts")
    return root


def replay(file: Path) -> Results:
    try:
        results: Results = json.loads(file.read_text())
        terminal.heading()
        for row in results["rows"]:
            terminal.show(row)
    except (ValueError, KeyError, TypeError) as error:
        raise MeasurementError(f"{file} was not written by --json: {error!r}") from error
    return results


def bench(args: argparse.Namespace) -> list[str]:
    if args.write:
        page.surroundings(PAGE)  # fails before the minutes of measuring, not after
    results = replay(args.from_json) if args.from_json else run(args)
    if args.write:
        page.write(PAGE, results)
    return [f"{row['key']}: {failure}" for row in results["rows"] for failure in row["failures"]]


def main() -> int:
    args = parser().parse_args()
    return exit_status(lambda: bench(args))
