"""A table in a zip file."""

from __future__ import annotations

import re
import zipfile
import zlib
from io import BytesIO

from ccp.errors import FileError, listed
from ccp.io import files

# Workbooks are zip files too.
_OF_WORKBOOKS = {"[Content_Types].xml", "xl/workbook.xml", "content.xml"}
_NO_TABLE = re.compile(r"(?i)(^|/)(\.|__macosx|read.?me|licen[cs]e)|(/|\.(md|pdf|html?))$")


def unzipped(data: bytes, name: str, wanted: str | None) -> bytes | None:
    """The `wanted` file of the archive, or else its only table. None if it is a workbook."""
    try:
        archive = zipfile.ZipFile(BytesIO(data))
        if _OF_WORKBOOKS.intersection(paths := archive.namelist()):
            size = sum(part.file_size for part in archive.infolist())
            files.refuse_past(size, files.MAX_TABLE_BYTES, name)
            return None
        part = archive.getinfo(_chosen(paths, wanted, name))
        files.refuse_past(part.file_size, files.MAX_TABLE_BYTES, name)
        with archive.open(part) as stream:
            return files.read_at_most(stream, files.MAX_TABLE_BYTES, name)
    # zipfile raises RuntimeError for a password, and for a compression that it lacks.
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError) as error:
        raise FileError(f"{name} is not a readable Excel or zip file: {error}") from None


def _chosen(paths: list[str], wanted: str | None, name: str) -> str:
    tables = [path for path in paths if not _NO_TABLE.search(path)]
    found = [path for path in paths if f"/{path}".endswith(f"/{wanted}")] if wanted else tables
    if len(found) == 1 or wanted in found:
        return min(found, key=len)
    if not tables:
        raise FileError(f"{name} holds no table")
    raise FileError(f"{name} holds {listed(tables)}; choose one, as in {name}#{tables[0]}")
