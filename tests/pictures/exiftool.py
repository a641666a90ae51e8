"""Reads and writes metadata with one exiftool process, since starting it is slow."""

import json
import shutil
import subprocess


class Exiftool:
    def __init__(self, folder):
        assert shutil.which("exiftool"), "Install exiftool."
        self._path = folder / "picture"
        self._process = subprocess.Popen(
            ["exiftool", "-stay_open", "True", "-@", "-"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.communicate("-stay_open\nFalse\n")

    def read(self, file, *groups):
        """The tags, by names such as `XMP-dc:Creator`."""
        [tags] = json.loads(self._run(file, "-json", "-G1", *(f"-{it}:all" for it in groups)))
        del tags["SourceFile"]
        return tags

    def warnings(self, file):
        return self._run(file, "-validate", "-warning", "-error", "-a", "-s3").splitlines()[1:]

    def write(self, file, tags, *flags):
        changes = [f"-{name}={value}" for name, value in tags.items()]
        said = self._run(file, "-overwrite_original", "-m", "-sep", "|", *flags, *changes)
        assert "1 image files updated" in said
        return self._path.read_bytes()

    def _run(self, file, *arguments):
        self._path.write_bytes(file)
        print(*arguments, self._path, "-execute", sep="\n", file=self._process.stdin, flush=True)
        said = ""
        for line in self._process.stdout:
            if line == "{ready}\n":
                return said
            said += line
        raise RuntimeError(f"exiftool has ended: {said}")
