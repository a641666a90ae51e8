"""scripts/bench-folder: the same photos through `pantograph resize`, the server and vipsthumbnail.

It needs only Pillow, so it imports none of the modules that need numpy or pyvips.
"""

import argparse
import io
import os
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from PIL import Image, ImageChops

from benchmark import uploads
from benchmark.commands import Timed, run_together
from benchmark.server import Server
from harness.client import Request
from harness.program import CORES, MeasurementError, count, duration, exit_status, say

ROOT = Path(__file__).resolve().parents[2]
QUALITIES = {"jpeg": 80, "webp": 80, "avif": 60}
FILES_PER_FOLDER = 1000
# Enough for a steady rate, and few enough for one command line.
VIPS_FILES_PER_CORE = 100


def parser() -> argparse.ArgumentParser:
    root = argparse.ArgumentParser(
        description="Measure `pantograph resize` on a folder, beside the server and vipsthumbnail "
        "on every core. Exit status: 0; 1 if a request failed; 2 if it could not run."
    )
    add = root.add_argument
    add("--binary", type=Path, default=ROOT / "target/release/pantograph", metavar="FILE")
    add("--device", choices=["auto", "gpu", "opencl", "cpu"], default="gpu", help="default: gpu")
    add("--photos", type=Path, metavar="DIR", help="JPEGs, used in turn (default: one made up)")
    add("--count", type=count, default=20_000, help="files in the folder (default: 20000)")
    add("--width", type=count, default=800, help="default: 800")
    add("--format", choices=list(QUALITIES), default="jpeg", help="default: jpeg")
    add("--seconds", type=duration, default=3, help="the server's measured time (default: 3)")
    add("--scratch", type=Path, metavar="DIR", help="where files are written (default: $TMPDIR)")
    return root


def made_up_photo() -> bytes:
    """Twelve megapixels of soft colours and grain, in about as many bytes as a phone's."""
    size = (4032, 3024)
    bands = [Image.effect_noise((40, 30), 60).resize(size, Image.Resampling.BICUBIC) for _ in "RGB"]
    grain = Image.effect_noise(size, 5).convert("RGB")
    file = io.BytesIO()
    ImageChops.add(Image.merge("RGB", bands), grain, offset=-128).save(file, "JPEG", quality=92)
    return file.getvalue()


def read_photos(folder: Path | None) -> list[bytes]:
    if folder is None:
        return [made_up_photo()]
    files = sorted(file for file in folder.iterdir() if file.suffix.lower() in (".jpg", ".jpeg"))
    if not files:
        raise MeasurementError(f"{folder} holds no JPEG")
    return [file.read_bytes() for file in files]


def fill(library: Path, photos: Sequence[bytes], total: int) -> list[Path]:
    """Repeat the photos as hard links, or as copies where the file system allows no more links."""
    files: list[Path] = []
    for number in range(total):
        file = library / f"{number // FILES_PER_FOLDER:04}/{number:07}.jpg"
        file.parent.mkdir(parents=True, exist_ok=True)
        if number < len(photos) or not linked(files[-len(photos)], file):
            file.write_bytes(photos[number % len(photos)])
        files.append(file)
    return files


def linked(earlier: Path, new: Path) -> bool:
    try:
        os.link(earlier, new)
    except OSError:
        return False
    return True


def show(name: str, rate: float, peak_mib: float, remark: str) -> None:
    say(f"{name:<22}{rate:>10,.1f}{peak_mib:>10,.0f}  {remark}")


def check_results(out: Path, file_format: str, wanted: int) -> None:
    made = sum(1 for _ in out.rglob(f"*.{file_format}"))
    if made != wanted:
        raise MeasurementError(f"{made} results were written, and not {wanted}")


def measure_command(args: argparse.Namespace, scratch: Path) -> None:
    def resize(folder: str) -> Timed:
        command = [args.binary.resolve(), "resize", scratch / folder, "--out", scratch / "ours"]
        command += ["--device", args.device, "--width", str(args.width), "--format", args.format]
        return run_together([[*command, "--quality", str(QUALITIES[args.format])]])

    # The first start also fills the driver's cache of kernels.
    (scratch / "empty").mkdir()
    start = min(resize("empty").seconds for _ in range(2))
    first = resize("library")
    check_results(scratch / "ours", args.format, args.count)
    show("pantograph resize", args.count / first.seconds, first.peak_mib, first.output)
    if first.seconds > start:
        remark = f"An empty folder takes {start:.2f} s."
        show("  without its start", args.count / (first.seconds - start), first.peak_mib, remark)
    second = resize("library")
    show("  a second run", args.count / second.seconds, second.peak_mib, second.output)


def measure_server(args: argparse.Namespace, photos: Sequence[bytes]) -> list[str]:
    path = f"/resize?width={args.width}&format={args.format}&quality={QUALITIES[args.format]}"
    requests = [Request(path, photo) for photo in photos]
    server = Server(args.binary, args.device, {})
    try:
        has_gpu = any("(gpu," in device for device in server.devices)
        load = uploads.drive(server.client, requests, CORES * (8 if has_gpu else 2), args.seconds)
        show("pantograph serve", load.rate, server.peak_rss_mib(), load.remark)
    finally:
        server.close()
    return load.failures


def measure_vips(args: argparse.Namespace, files: Sequence[Path], out: Path) -> None:
    if not shutil.which("vipsthumbnail"):
        say("vipsthumbnail is not on PATH (Debian: libvips-tools), so its row is left out.")
        return
    out.mkdir()
    result = f"{out}/%s.{args.format}[Q={QUALITIES[args.format]},strip]"
    # As ours do, its results are converted to sRGB and never enlarged.
    command = ["vipsthumbnail", "--vips-concurrency=1", "--size", f"{args.width}x>"]
    command += ["--export-profile", "srgb", "--output", result]
    share = -(-len(files) // CORES)
    shares = [files[first : first + share] for first in range(0, len(files), share)]
    timed = run_together([[*command, *own] for own in shares])
    check_results(out, args.format, len(files))
    remark = f"{len(shares)} processes of one thread, on {len(files)} of the files."
    show("vipsthumbnail", len(files) / timed.seconds, timed.peak_mib, remark)


def bench(args: argparse.Namespace) -> list[str]:
    photos = read_photos(args.photos)[: args.count]
    with tempfile.TemporaryDirectory(prefix="pantograph-bench-", dir=args.scratch) as name:
        scratch = Path(name).resolve()
        files = fill(scratch / "library", photos, args.count)
        megabytes = sum(map(len, photos)) / len(photos) / 1e6
        sources = f"{args.count} files ({len(photos)} different, {megabytes:.2f} MB on average)"
        say(f"{sources} to {args.format} of width {args.width}, with {CORES} cores")
        say(f"{'':<22}{'A second':>10}{'Peak MiB':>10}")
        measure_command(args, scratch)
        failures = measure_server(args, photos)
        measure_vips(args, files[: VIPS_FILES_PER_CORE * CORES], scratch / "vips")
    return failures


def main() -> int:
    args = parser().parse_args()
    return exit_status(lambda: bench(args))
