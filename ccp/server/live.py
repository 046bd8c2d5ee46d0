"""The model being served, which follows edits of the rule file."""

from __future__ import annotations

import gc
import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from hashlib import sha256
from pathlib import Path
from threading import Event, Lock, Thread
from time import monotonic
from typing import Any, NamedTuple

from ccp.dataset.sources import Tables
from ccp.errors import CcpError, FileError, printable
from ccp.io import files
from ccp.language.parser import parse
from ccp.model import Model
from ccp.rules.ruleset import RuleSet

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
        tables = {name: options.pop(name, None) for name in Tables._fields}
        self._options = options
        self.current = Version.of(self.model_of(parse(text, self.name), tables), text)
        self.error: str | None = None
        self._changing = Lock()

    @property
    def name(self) -> str:
        """Clients see the file's name, but not where it is."""
        return Path(self.path).name

    def model_of(self, rules: RuleSet, tables: Mapping[str, Any]) -> Model:
        return Model(rules, **tables, **self._options)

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

    def change(self, how: Callable[[Model], Model], text: str | None = None) -> None:
        """Serve what `how` makes of the model. New rules come with their `text`."""
        with self._changing:
            old = self.current
            model = how(old.model)
            self.current = old._replace(model=model) if text is None else Version.of(model, text)
        if model.history.base is not old.model.history.base:
            del old
            gc.collect()  # a model has cycles, and is far larger than the collector can tell

    @contextmanager
    def watching(self) -> Iterator[None]:
        stop = Event()
        Thread(target=self._watch, args=[stop], daemon=True).start()
        try:
            yield
        finally:
            stop.set()

    def _watch(self, stop: Event) -> None:
        before, looked = self._seen, monotonic()
        while not stop.wait(POLL):
            stamp = _stamp(self.path)
            # After a long look away, a new file may since have been written to in place.
            renamed = before.inode not in (0, stamp.inode) and monotonic() - looked < 2 * POLL
            before, looked = stamp, monotonic()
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
                rules = parse(text, self.name)
                self.change(lambda model: model.with_rules(rules), text)
                log.info("loaded %s, version %s", self.name, self.current.name)
                for note in self.current.model.notes:
                    log.warning("note: %s", printable(note))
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
