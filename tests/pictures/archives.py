"""Asks for several results at once."""

import io
import zipfile


def variants(server, source, **options):
    """The files of `/variants`, by name."""
    reply = server.post("/variants", source, {"Accept": "application/zip"}, **options)
    assert reply.status == 200, reply
    archive = zipfile.ZipFile(io.BytesIO(reply.body))
    return {name: archive.read(name) for name in archive.namelist()}
