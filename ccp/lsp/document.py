"""An open rule file, and places in it as the editor and as Python count them."""

from __future__ import annotations

import re
from collections.abc import Sequence

from lsprotocol import types
from pygls.workspace import TextDocument

from ccp.authoring.excerpts import lines_of


class Document(TextDocument):
    @property
    def lines(self) -> Sequence[str]:
        """pygls would also break at a form feed or U+2028, and then misplace every edit below."""
        return re.findall(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", self.source)

    @property
    def bare_lines(self) -> Sequence[str]:
        return lines_of(self.source)

    def place(self, position: types.Position) -> tuple[int, int]:
        """A line, and a character of it, as Python counts them."""
        lines = self.bare_lines
        number = min(position.line, len(lines) - 1)
        within = min(position.character, self.position_codec.client_num_units(lines[number]))
        found = self.position_codec.position_from_client_units(
            lines, types.Position(number, within)
        )
        return number, found.character

    def span(self, number: int, start: int, end: int) -> types.Range:
        """Characters of a line, as the editor counts them."""
        line, units = self.bare_lines[number], self.position_codec.client_num_units
        return types.Range(
            types.Position(number, units(line[:start])), types.Position(number, units(line[:end]))
        )

    def whole(self, first: int, last: int) -> types.Range:
        end = self.span(last, 0, len(self.bare_lines[last])).end
        return types.Range(types.Position(first, 0), end)
