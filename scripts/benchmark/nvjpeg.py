"""Builds and runs nvjpeg.cu: the rate of NVIDIA's own decoder, doing nothing else."""

import shutil
import subprocess
from pathlib import Path

from benchmark.results import Row
from benchmark.rig import Rig
from harness.program import say

PHOTOS = ("canon", "road")
LIMIT_SECONDS = 90


def build(folder: Path) -> Path | str:
    """The program, or why there is none."""
    nvcc = shutil.which("nvcc")
    if not nvcc:
        return "nvcc is not on PATH"
    program, source = folder / "nvjpeg", Path(__file__).with_suffix(".cu")
    libraries = Path(nvcc).resolve().parent.parent / "lib64"
    command = [nvcc, "-O2", "-std=c++17", str(source), "-o", str(program), "-lnvjpeg", "-lpthread"]
    built = _output([*command, "-Xlinker", f"-rpath={libraries}"])
    return "nvjpeg.cu did not compile" if built is None else program


def measure(rig: Rig, row: Row) -> None:
    """For each photo, the best of the backends and thread counts that the program tries."""
    if isinstance(rig.nvjpeg, str):
        row["not_measured"] = rig.nvjpeg
        return
    rig.close()
    for photo in PHOTOS:
        command = [str(rig.nvjpeg), str(rig.seconds / 6)]
        lines = (_output(command, rig.photos[photo].data) or "").splitlines()
        if not lines:
            row["not_measured"] = f"nvJPEG did not decode {photo}"
            continue
        rate, way = max((float(n), way) for n, way in (line.split(" ", 1) for line in lines))
        row.setdefault("figures", {})[f"a second for {photo} ({way})"] = rate


def _output(command: list[str], stdin: bytes = b"") -> str | None:
    try:
        done = subprocess.run(command, input=stdin, capture_output=True, timeout=LIMIT_SECONDS)
    except subprocess.TimeoutExpired:
        say(f"{Path(command[0]).name} took over {LIMIT_SECONDS} s")
        return None
    if done.returncode:
        say(done.stderr.decode(errors="replace")[-1000:])
        return None
    return done.stdout.decode()
