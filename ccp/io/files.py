"""Reading and writing files."""

from __future__ import annotations

import codecs
import os
import re
import stat
import sys
from io import BufferedIOBase, BytesIO
from pathlib import Path
from typing import IO, TypeAlias

from ccp.errors import FileError

PathLike: TypeAlias = "str | os.PathLike[str]"

MEGABYTE = 1 << 20
MAX_TEXT_BYTES = 256 * MEGABYTE
MAX_TABLE_BYTES = 2048 * MEGABYTE


def display_name(path: PathLike) -> str:
    return "<stdin>" if path == "-" else without_passwords(os.fspath(path))


def without_passwords(text: str) -> str:
    """A URL has its password after the user's name, or among its options."""
    text = re.sub(
        r"(?i)([?&][^=&]*(?:password|passwd|pwd|secret|token)[^=&]*=)[^&]*", r"\1***", text
    )
    return re.sub(r"(?s)(\w\w:/+[^:/]*:).*@", r"\1***@", text)


def is_url(path: PathLike) -> bool:
    return bool(re.match(r"[a-zA-Z][\w+]+://", os.fspath(path)))


def is_sqlite(path: PathLike) -> bool:
    try:
        if Path(path).is_file():  # a pipe must not lose its first bytes
            with Path(path).open("rb") as stream:
                return stream.read(16) == b"SQLite format 3\0"
    except OSError:
        pass  # reading it will say why
    return False


def read_bytes(path: PathLike, limit: int) -> bytes:
    """The content of a file, or of standard input for `-`, unpacked if it is gzip."""
    name = display_name(path)
    try:
        if path == "-":
            data = read_at_most(sys.stdin.buffer, limit, name)
        else:
            refuse_past(Path(path).stat().st_size, limit, name)
            with Path(path).open("rb") as stream:
                data = read_at_most(stream, limit, name)
    except IsADirectoryError:
        raise FileError(f"{name} is a folder, not a file") from None
    except OSError as error:
        raise FileError(f"cannot read {name}: {error.strerror}") from None
    return _unpack(data, limit, name) if data.startswith(b"\x1f\x8b") else data


def _unpack(data: bytes, limit: int, name: str) -> bytes:
    import gzip
    import zlib

    try:
        return read_at_most(gzip.GzipFile(fileobj=BytesIO(data)), limit, name)
    except (OSError, EOFError, zlib.error) as error:
        raise FileError(f"{name} is a damaged gzip file: {error}") from None


def read_at_most(stream: IO[bytes] | BufferedIOBase, limit: int, name: str) -> bytes:
    parts, size = [], 0
    while part := stream.read(64 * MEGABYTE):
        size += len(part)
        refuse_past(size, limit, name)
        parts.append(part)
    return b"".join(parts)


def refuse_past(size: int, limit: int, name: str) -> None:
    if size > limit:
        raise FileError(f"{name} is larger than the limit of {limit // MEGABYTE:,} MB")


def decode(data: bytes, name: str, encoding: str | None = None, usual: str | None = None) -> str:
    return decoded(data, name, encoding, usual)[0]


def decoded(data: bytes, name: str, encoding: str | None, usual: str | None) -> tuple[str, str]:
    """The text, and the encoding taken: `encoding`, or else Unicode, or else the `usual` one."""
    from charset_normalizer import from_bytes

    # No text is too odd to be UTF-8: by default the library takes ∧ ∈ ≻ for a sign of damage.
    matches = from_bytes(
        data,
        cp_isolation=["utf_8", "utf_16", usual or "cp1252"],
        threshold=1e9,
        steps=1,
        chunk_size=1,
        preemptive_behaviour=False,
    )
    try:
        text = data.decode(encoding) if encoding else str(matches[0])
    except (LookupError, UnicodeError) as error:
        cause = (
            f"as {encoding}: {error}"
            if encoding
            else f"as UTF-8, UTF-16 or {usual or 'Windows-1252'}"
        )
        raise FileError(f"cannot read {name} {cause}") from None
    if "\0" in text:
        raise FileError(f"{name} is not text, or is UTF-16 without a byte-order mark")
    return text.removeprefix("\ufeff"), codecs.lookup(encoding or matches[0].encoding).name


def refuse_mixed_encodings(data: bytes, name: str) -> None:
    """UTF-8 with a stray byte reads as another encoding, and would be written back garbled."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return
    try:
        data.decode()
    except UnicodeDecodeError as error:
        if not data.decode(errors="ignore").isascii():
            line = data.count(b"\n", 0, error.start) + 1
            raise FileError(
                f"{name} is UTF-8, but line {line} has a byte of another encoding; mend it first"
            ) from None


def read_text(path: PathLike) -> str:
    return decode(read_bytes(path, MAX_TEXT_BYTES), display_name(path))


def write_atomically(
    path: PathLike, content: str | bytes, *, replacing: bytes | None = None
) -> None:
    """Replace a file in one step, so that a reader or Ctrl-C never meets half of it.

    With `replacing`, only if the file still holds just that.
    """
    data, name = content.encode() if isinstance(content, str) else content, display_name(path)
    try:
        target = Path(os.path.realpath(path))
        mode = _mode(Path(path))
        if mode is not None and not stat.S_ISREG(mode):
            Path(path).write_bytes(data)  # a device or a pipe cannot be replaced
            return
        draft = target.with_name(f".{target.name}.{os.urandom(4).hex()}.tmp")
        try:
            with draft.open("xb") as stream:
                if mode is not None:
                    draft.chmod(mode)
                stream.write(data)
                stream.flush()
                os.fsync(stream.fileno())
            if replacing is not None and target.read_bytes() != replacing:
                raise FileError(f"{name} was changed in the meantime, so it is left as it is")
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise FileError(f"cannot write {name}: {error.strerror}") from None


def _mode(path: Path) -> int | None:
    try:
        return path.stat().st_mode
    except FileNotFoundError:
        return None
