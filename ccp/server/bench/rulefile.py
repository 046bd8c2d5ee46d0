"""The rule file as it is on disk, which may be newer than the served rules, or broken."""

from __future__ import annotations

import codecs
import os
from collections import Counter
from difflib import unified_diff
from hashlib import sha256
from itertools import islice
from pathlib import Path
from threading import Lock
from typing import Any, NamedTuple

from ccp.authoring.excerpts import LINE_END
from ccp.authoring.merging import kept_lines, merged
from ccp.errors import CcpError, FileError
from ccp.io import files

LONGEST_DIFFERENCE = 500


class OnDisk(NamedTuple):
    """The `text` has \\n for each line end, as a browser's text area does."""

    text: str
    version: str
    line_end: str


MISSING = OnDisk("", "missing", "\n")


def _lines(text: str) -> list[str]:
    """The last line's end makes no difference."""
    return text.removesuffix("\n").split("\n") if text else []


class RuleFile:
    def __init__(self, path: str, editable: bool) -> None:
        self._path, self.name = Path(path), Path(path).name
        self.is_editable = editable and not path.endswith(".gz")
        # The browser keeps a draft under this, so files of one name do not share it.
        self.key = _digest(os.fsencode(self._path.resolve()))
        self._latest: tuple[object, OnDisk] = None, MISSING
        self._saving = Lock()

    def read(self) -> OnDisk:
        """A file that is gone, or is not text, has no text."""
        try:
            found = self._path.stat()
            stamp = found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns
            if stamp != self._latest[0]:
                self._latest = stamp, self._of(files.read_bytes(self._path, files.MAX_TEXT_BYTES))
        except (OSError, CcpError):
            return MISSING
        return self._latest[1]

    def _of(self, data: bytes) -> OnDisk:
        text = files.decode(data, self.name)
        usual = Counter(LINE_END.findall(text)).most_common(1) or [("\n", 0)]
        return OnDisk(LINE_END.sub("\n", text), _digest(data), usual[0][0])

    def difference(self, base: str) -> list[str]:
        """What has changed on disk since the file had this text."""
        lines = unified_diff(_lines(base), _lines(self.read().text), n=1, lineterm="")
        shown = list(islice(lines, 2, 2 + LONGEST_DIFFERENCE))
        return shown + [f"… and {more:,} more lines" for more in [sum(1 for _ in lines)] if more]

    def merged(self, base: str, draft: str) -> dict[str, Any]:
        on_disk = self.read()
        lines, conflicts = merged(*map(_lines, (base, on_disk.text, draft)))
        text = "".join(f"{line}\n" for line in lines)
        return {"text": text, "conflicts": conflicts, "base": on_disk._asdict()}

    def save(self, text: str, version: str) -> OnDisk:
        """Only over the version that the draft began from."""
        if not self.is_editable:
            raise FileError("saving needs ccp serve --edit, and a file that is not packed")
        with self._saving:
            try:
                old = self._path.read_bytes() if self._path.exists() else None
            except OSError as error:
                raise FileError(f"cannot read {self.name}: {error.strerror}") from None
            if version != (MISSING if old is None else self._of(old)).version:
                raise FileError(f"{self.name} has changed on disk, so it is left as it is")
            new = text.encode() if old is None else self._in_style_of(old, text)
            try:
                files.write_atomically(self._path, new, replacing=old)
            except FileError as error:
                # Clients see the file's name, but not where it is.
                raise FileError(str(error).replace(str(self._path), self.name)) from None
        return self._of(new)

    def _in_style_of(self, old: bytes, text: str) -> bytes:
        """In UTF-8. A line that was there keeps its end, and a new one gets the usual end."""
        files.refuse_mixed_encodings(old, self.name)
        was, usual = files.decode(old, self.name), self._of(old).line_end
        *lines, last = LINE_END.split(text)
        old_ends, ends = LINE_END.findall(was), [usual] * len(lines)
        if len(set(old_ends)) > 1:
            for before, after in kept_lines(LINE_END.split(was)[:-1], lines).items():
                ends[after] = old_ends[before]
        mark = codecs.BOM_UTF8 if old.startswith(codecs.BOM_UTF8) else b""
        return mark + ("".join(map(str.__add__, lines, ends)) + last).encode()


def _digest(data: bytes) -> str:
    return sha256(data).hexdigest()[:16]
