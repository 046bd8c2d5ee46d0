"""The model being served, which follows edits of the rule file."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from hashlib import sha256
from pathlib import Path
from threading import Event, Thread
from typing import Any, NamedTuple

from ccp.errors import CcpError, FileError
from ccp.io import files
from ccp.language.parser import parse
from ccp.model import Model

POLL = 0.05
# Half of a file often parses. So a file written in place must rest this long before it is
# believed; one that was renamed into place is whole already.
REST_IN_PLACE, REST_RENAMED = 0.3, 0.02

log = logging.getLogger("ccp")


class Version(NamedTuple):
    """`name` is the start of the text's SHA-256."""

    model: Model
    text: str
    name: str
    loaded_at: str

    @classmethod
    def of(cls, model: Model, text: str) -> Version:
        now = datetime.now(UTC).isoformat(timespec="seconds")
        return cls(model, text, sha256(text.encode()).hexdigest()[:12], now)


class _Stamp(NamedTuple):
    inode: int = 0
    size: int = -1
    changed: int = 0


class Live:
    """A request reads `current` once, so it sees one whole version however the file changes."""

    def __init__(self, path: str, *, editable: bool = False, **options: Any) -> None:
        self.path, self.editable, self._seen = path, editable, _stamp(path)
        text = files.read_text(path)
        self.current = Version.of(Model(parse(text, self.name), **options), text)
        self.error: str | None = None

    @property
    def name(self) -> str:
        """Clients see the file's name, but not where it is."""
        return Path(self.path).name

    def health(self) -> dict[str, Any]:
        version, error = self.current, self.error
        return {
            "status": "stale" if error else "ok",
            "file": self.name,
            "version": version.name,
            "loaded_at": version.loaded_at,
            "method": version.model.method,
            "rules": len(version.model.rules.rules),
            "error": error,
        }

    @contextmanager
    def watching(self) -> Iterator[None]:
        stop = Event()
        Thread(target=self._watch, args=[stop], daemon=True).start()
        try:
            yield
        finally:
            stop.set()

    def _watch(self, stop: Event) -> None:
        before = self._seen
        while not stop.wait(POLL):
            stamp = _stamp(self.path)
            renamed, before = stamp.inode != before.inode and before.inode, stamp
            if stamp != self._seen and not stop.wait(REST_RENAMED if renamed else REST_IN_PLACE):
                self._reload(stamp)

    def _reload(self, stamp: _Stamp) -> None:
        try:
            text = files.read_text(self.path)
            if _stamp(self.path) != stamp:
                return
            self._seen = stamp
            if not text.strip():
                raise FileError(f"{self.name} is empty")
            if text != self.current.text:
                self.current = Version.of(
                    self.current.model.with_rules(parse(text, self.name)), text
                )
                log.info("loaded %s, version %s", self.name, self.current.name)
            self.error = None
        except Exception as error:  # whatever the edit did, the service and this thread go on
            self._seen, self.error = stamp, str(error).replace(self.path, self.name)
            expected = isinstance(error, CcpError)
            log.error(
                "still serving version %s:\n%s", self.current.name, error, exc_info=not expected
            )


def _stamp(path: str) -> _Stamp:
    try:
        found = Path(path).stat()
    except OSError:
        return _Stamp()
    return _Stamp(found.st_ino, found.st_size, found.st_mtime_ns + found.st_ctime_ns)
