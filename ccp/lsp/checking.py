"""Checking a file as it is typed."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable

from ccp.authoring.drafts import Checked
from ccp.authoring.terms import Terms
from ccp.lsp.document import Document
from ccp.lsp.tables import Tables

# In seconds: how long a keystroke may wait for a check of the whole file, and the pause in
# typing that a slower check waits for.
PATIENCE, PAUSE = 0.08, 0.4


class Checking:
    """The whole file is checked in a thread. Where that is slow, the changed lines come first."""

    def __init__(
        self, document: Document, tables: Tables, publish: Callable[[Checked], None]
    ) -> None:
        self.document, self._tables, self._publish = document, tables, publish
        self._checked: Checked | None = None
        self._terms: Terms | None = None
        self._is_slow = False
        self._task = asyncio.create_task(self._check_in_full())

    async def refresh(self) -> None:
        if self._task.done():
            self._task = asyncio.create_task(self._check_in_full())
        text = self.document.source
        checked = await self.latest()
        if not self._task.done() and text == checked.text:
            self._publish(checked)

    async def latest(self) -> Checked:
        """Of the text as it is now."""
        if not self._is_slow:
            await asyncio.wait([self._task], timeout=PATIENCE if self._checked else None)
        self._checked = (self._checked or self._task.result()).edited(self.document.source)
        return self._checked

    async def terms(self) -> Terms:
        checked = await self.latest()
        if not self._terms or self._terms.rules is not checked.rules:
            self._terms = Terms(checked.rules, checked.checker.vocabulary)
        return self._terms

    def stop(self) -> None:
        self._task.cancel()

    async def _check_in_full(self) -> Checked:
        while True:
            text = self.document.source
            await asyncio.sleep(PAUSE if self._is_slow else 0)
            if text != self.document.source:
                continue
            start = time.monotonic()
            checked = await asyncio.to_thread(self._tables.check, text)
            self._is_slow = time.monotonic() - start > PATIENCE
            self._checked = checked.edited(self.document.source)
            self._publish(self._checked)
            if text == self.document.source:
                return checked
