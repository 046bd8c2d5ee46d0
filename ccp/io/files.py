"""Reading and writing files."""

from __future__ import annotations

import os
import sys
from io import BufferedIOBase, BytesIO
from pathlib import Path
from typing import IO, TypeAlias

from ccp.errors import FileError

PathLike: TypeAlias = "str | os.PathLike[str]"

MEGABYTE = 1 << 20
MAX_TEXT_BYTES = 256 * MEGABYTE
MAX_TABLE_BYTES = 2048 * MEGABYTE
ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def display_name(path: PathLike) -> str:
    return "<stdin>" if path == "-" else os.fspath(path)


def read_bytes(path: PathLike, limit: int) -> bytes:
    """The content of a file, or of standard input for `-`, unpacked if it is gzip."""
    name = display_name(path)
    try:
        if path == "-":
            data = _read_at_most(sys.stdin.buffer, limit, name)
        else:
            refuse_past(Path(path).stat().st_size, limit, name)
            with Path(path).open("rb") as stream:
                data = _read_at_most(stream, limit, name)
    except IsADirectoryError:
        raise FileError(f"{name} is a folder, not a file") from None
    except OSError as error:
        raise FileError(f"cannot read {name}: {error.strerror}") from None
    return _unpack(data, limit, name) if data.startswith(b"\x1f\x8b") else data


def _unpack(data: bytes, limit: int, name: str) -> bytes:
    import gzip
    import zlib

    try:
        return _read_at_most(gzip.GzipFile(fileobj=BytesIO(data)), limit, name)
    except (OSError, EOFError, zlib.error) as error:
        raise FileError(f"{name} is a damaged gzip file: {error}") from None


def _read_at_most(stream: IO[bytes] | BufferedIOBase, limit: int, name: str) -> bytes:
    parts, size = [], 0
    while part := stream.read(64 * MEGABYTE):
        size += len(part)
        refuse_past(size, limit, name)
        parts.append(part)
    return b"".join(parts)


def refuse_past(size: int, limit: int, name: str) -> None:
    if size > limit:
        raise FileError(f"{name} is larger than the limit of {limit // MEGABYTE:,} MB")


def decode(data: bytes, name: str, encoding: str | None = None) -> str:
    from charset_normalizer import from_bytes

    # No text is too odd to be UTF-8: by default the library takes ∧ ∈ ≻ for a sign of damage.
    matches = from_bytes(
        data,
        cp_isolation=ENCODINGS,
        threshold=1e9,
        steps=1,
        chunk_size=1,
        preemptive_behaviour=False,
    )
    try:
        text = data.decode(encoding) if encoding else str(matches[0])
    except (LookupError, UnicodeError) as error:
        cause = f"as {encoding}: {error}" if encoding else "as UTF-8, UTF-16 or Windows-1252"
        raise FileError(f"cannot read {name} {cause}") from None
    if "\0" in text:
        raise FileError(f"{name} is not text, or is UTF-16 without a byte-order mark")
    return text.removeprefix("\ufeff")


def read_text(path: PathLike) -> str:
    return decode(read_bytes(path, MAX_TEXT_BYTES), display_name(path))


def write_atomically(path: PathLike, content: str | bytes) -> None:
    """Replace a file in one step, so that a reader or Ctrl-C never meets half of it."""
    data = content.encode() if isinstance(content, str) else content
    target = Path(path).resolve()
    draft = target.with_name(f".{target.name}.{os.urandom(4).hex()}.tmp")
    try:
        if Path(path).exists() and not Path(path).is_file():
            Path(path).write_bytes(data)  # a device or a pipe cannot be replaced
            return
        try:
            with draft.open("xb") as stream:
                if target.exists():
                    draft.chmod(target.stat().st_mode)
                stream.write(data)
                stream.flush()
                os.fsync(stream.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise FileError(f"cannot write {os.fspath(path)}: {error.strerror}") from None
