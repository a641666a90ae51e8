"""Runs the command in a folder of its own, and looks at what it leaves there."""

import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

from pictures.drawing import photo, save
from service import BINARY, PATIENCE, environment

JPEG = save(photo(120, 80), "JPEG")
PNG = save(photo(120, 80), "PNG")
JOURNAL = ".pantograph-journal"


@dataclass
class Command:
    folder: Path
    device: str

    def __call__(self, *words, status=0, wrapper=(), **how):
        """Runs to its end, which must have this `status`. Text is split at its spaces."""
        with self.start(*words, wrapper=wrapper, **how) as process:
            try:
                output, errors = process.communicate(timeout=PATIENCE)
            finally:
                process.kill()
        assert process.returncode == status, (output, errors)
        return Done(output, errors)

    def start(self, line, *words, wrapper=(), env=None, **how):
        return subprocess.Popen(
            [*wrapper, BINARY, "resize", "--device", self.device, *line.split(), *words],
            cwd=self.folder,
            env=environment(env),
            text=True,
            **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | how,
        )


@dataclass
class Done:
    output: str
    errors: str

    @property
    def counts(self):
        """The summary's numbers, as `{"resized": 2, "up to date": 1}`, without those that are 0."""
        [resized] = re.findall(r"^Resized (\d+) picture", self.output)
        others = re.findall(r"; (\d+) ([a-z ]+)", self.output)
        pairs = [(resized, "resized"), *others]
        return {words: int(number) for number, words in pairs if int(number)}


def put(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)


def put_many(folder, content, count):
    """Names `count` links to one file, a hundred in each folder."""
    first = folder.with_name("first")
    first.write_bytes(content)
    for number in range(count):
        path = folder / f"{number // 100:02}/{number:04}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        os.link(first, path)


def names(folder):
    """Every file under `folder` but the journals. A temporary file would be listed."""
    found = [Path(parent, name) for parent, _, files in os.walk(folder) for name in files]
    return sorted(str(path.relative_to(folder)) for path in found if path.name != JOURNAL)


def versions(folder):
    """For each file, something that changes when it is written or replaced."""
    found = {name: (folder / name).stat() for name in names(folder)}
    return {name: (status.st_ino, status.st_mtime_ns) for name, status in found.items()}


def shape(path):
    """The format and size of a file that decodes to its end."""
    with Image.open(path) as picture:
        picture.load()
        return picture.format, *picture.size
