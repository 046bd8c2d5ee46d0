"""The rows of delimited text, once its layout is known."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice, zip_longest
from typing import Any, NamedTuple

from ccp.arrays import ints
from ccp.errors import TableError
from ccp.io.table import Column

OFTEN_IN_VALUES = ",;"
# Up to so many characters and cells, the csv module is done before Polars is imported.
SMALL = 600_000


class Body(NamedTuple):
    """The data starts after `skipped` lines. `file` is for messages."""

    text: str
    separator: str
    names: Sequence[str]
    skipped: int
    file: str

    def columns(self) -> list[Column]:
        if len(self.text) <= SMALL and self.text.count("\n") * len(self.names) <= SMALL:
            with suppress(TableError):
                return self._by_csv()
        import polars as pl

        try:
            return self._by_polars()
        except pl.exceptions.PolarsError:
            return self._replace(text=self._mended(), skipped=0)._by_polars()

    def _by_csv(self) -> list[Column]:
        columns = zip_longest(self.names, *self._rows(csv.QUOTE_MINIMAL), fillvalue="")
        return [_column(name, cells) for name, *cells in columns]

    def _by_polars(self) -> list[Column]:
        import polars as pl

        from ccp.io.frames import coded, encode

        data, start = self.text.encode(), 0
        for _ in range(self.skipped):
            start = data.find(b"\n", start) + 1 or len(data)
        # A header of our own sets the width, whatever the first row of data holds.
        header = [f"c{place}" for place in range(len(self.names))]
        data = b"\n".join([self.separator.join(header).encode(), memoryview(data)[start:]])
        texts = pl.scan_csv(data, separator=self.separator, infer_schema=False)
        return encode(coded(texts, header), self.names)

    def _mended(self) -> str:
        """The rows without what Polars refuses and is harmless, or an error that names the line."""
        try:
            return self._rewritten(csv.QUOTE_MINIMAL)
        except TableError:
            if self.separator in OFTEN_IN_VALUES:
                raise
        # Where values never hold the separator, many programs quote nothing.
        return self._rewritten(csv.QUOTE_NONE)

    def _rewritten(self, quoting: Any) -> str:
        clean = io.StringIO()
        csv.writer(clean, delimiter=self.separator, lineterminator="\n").writerows(
            self._rows(quoting)
        )
        return clean.getvalue()

    def _rows(self, quoting: Any) -> Iterator[list[str]]:
        lines, width = islice(io.StringIO(self.text), self.skipped, None), len(self.names)
        reader = csv.reader(lines, delimiter=self.separator, strict=True, quoting=quoting)
        line = self.skipped + 1
        try:
            for cells in reader:
                if len(cells) > width and any(cell.strip() for cell in cells[width:]):
                    raise TableError(
                        f"{self.file}, line {line}: {len(cells)} cells, but the header has "
                        f"{width}. A value that holds the separator needs double quotes"
                    )
                yield cells[:width]
                line = self.skipped + reader.line_num + 1
        except csv.Error:
            cause = 'a quote is not closed, or stands inside a value without being doubled ("")'
            raise TableError(f"{self.file}, line {line}: {cause}") from None


def _column(name: str, cells: Sequence[str]) -> Column:
    """As a frame gives it: the distinct cells in order, and an empty one last."""
    distinct = sorted(set(cells))
    if distinct[:1] == [""]:
        distinct.append(distinct.pop(0))
    code = {cell: place for place, cell in enumerate(distinct)}
    return Column(name, [*distinct], ints(map(code.__getitem__, cells)), None, {})
