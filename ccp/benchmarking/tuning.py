"""What the baselines of both tasks share."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeAlias

# Settings to try on a part of the training rows. The first are the library's defaults, so that
# the winner is never worse than those, but by chance.
Grid: TypeAlias = Sequence[dict[str, Any]]


class Unfit(Exception):
    """A baseline cannot run on this table. The message says why."""
