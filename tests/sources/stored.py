"""Stores, seen from outside. The reader follows docs/cache.md, and knows nothing of the program."""

import json
import re
import zlib
from contextlib import suppress
from dataclasses import dataclass

ROOT = "pantograph-v1"
BLOCK = 4096
FILE = r"(?P<file>[0-9a-f]{32})"
REST = r"(?P<rest>[0-9a-f]{8}-[0-9a-f]{32})"
IN_A_FOLDER = re.compile(rf"{ROOT}/(?P<first>[0-9a-f]{{2}})/(?=(?P=first)){FILE}-{REST}")
IN_A_BUCKET = re.compile(rf"{ROOT}/{FILE}/{REST}")
DRAFT = re.compile(rf"{ROOT}/[0-9a-f]{{2}}/[0-9a-f]{{16}}\.part")


@dataclass
class Entry:
    name: str
    body: bytes
    label: dict


def read_entry(name, content):
    """Asserts that it is whole."""
    parts = IN_A_FOLDER.fullmatch(name) or IN_A_BUCKET.fullmatch(name)
    assert content[-8:] == b"PNTGRPH1", name
    checked = (parts["file"] + parts["rest"]).encode() + content[:-12]
    assert zlib.crc32(checked) == int.from_bytes(content[-12:-8], "little"), name
    label_starts = len(content) - 16 - int.from_bytes(content[-16:-12], "little")
    return Entry(name, content[:label_starts], json.loads(content[label_starts:-16]))


class Store:
    def entries(self):
        return [read_entry(name, content) for name, content in self.contents().items()]

    def results(self):
        return [entry for entry in self.entries() if entry.body]

    def holds(self, count):
        return len(self.contents()) == count


class Folder(Store):
    def __init__(self, path):
        self.path = path
        self.root = path / ROOT
        self.settings = f'location = "{path}"'

    def names(self, pattern=IN_A_FOLDER):
        names = (str(file.relative_to(self.path)) for file in self.root.glob("*/*"))
        return sorted(filter(pattern.fullmatch, names))

    def contents(self):
        contents = {}
        for name in self.names():
            with suppress(FileNotFoundError):
                contents[name] = (self.path / name).read_bytes()
        return contents

    def put(self, name, content):
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        (self.path / name).write_bytes(content)

    def get(self, name):
        return (self.path / name).read_bytes()

    def usage(self):
        """The bytes that count against the cap. Nothing may be writing."""
        files = [self.path / name for name in self.names() + self.names(DRAFT)]
        return sum(-(-file.stat().st_size // BLOCK) * BLOCK for file in files)


class Bucket(Store):
    PREFIX = "kept/here/"

    def __init__(self, client, name):
        self.client = client
        self.name = name
        self.settings = bucket_settings(client.meta.endpoint_url, f"{name}/{self.PREFIX}")

    def names(self):
        listed = self.client.list_objects_v2(Bucket=self.name, Prefix=self.PREFIX)
        names = (each["Key"].removeprefix(self.PREFIX) for each in listed.get("Contents", []))
        return sorted(filter(IN_A_BUCKET.fullmatch, names))

    def contents(self):
        contents = {}
        for name in self.names():
            with suppress(self.client.exceptions.NoSuchKey):
                contents[name] = self.get(name)
        return contents

    def put(self, name, content):
        self.client.put_object(Bucket=self.name, Key=self.PREFIX + name, Body=content)

    def get(self, name):
        return self.client.get_object(Bucket=self.name, Key=self.PREFIX + name)["Body"].read()


def bucket_settings(endpoint, place="results"):
    return f'location = "s3://{place}"\nregion = "us-east-1"\nendpoint = "{endpoint}"'
