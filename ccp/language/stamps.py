"""Tells mined lines from hand-written ones.

A mined line ends in a checksum of what it says. Any edit breaks the checksum, and the line is
hand-written from then on. Layout and spelling, which `fmt` changes, do not count.
"""

from __future__ import annotations

import re
from typing import TypeVar
from zlib import crc32

from attrs import evolve

from ccp.language.printer import one_line
from ccp.rules.statements import STAMP, Statement

S = TypeVar("S", bound=Statement)

STAMP_PATTERN = re.escape(STAMP) + r"[0-9a-f]{5}\]"
_STAMP = re.compile(f"(.*?) ?{STAMP_PATTERN}")


def stamped(statement: S, remark: str = "") -> S:
    return evolve(statement, comment=_comment(statement, remark))


def _comment(statement: Statement, remark: str) -> str:
    said = f"{getattr(statement, 'user', None)}\n{one_line(statement)}\n{remark}"
    return f" {remark} {STAMP}{crc32(said.encode()) >> 12:05x}]".replace("  [", " [")


def is_mined(statement: Statement) -> bool:
    found = _STAMP.fullmatch((statement.comment or "").strip())
    if not found or statement.origin.inner_comments:
        return False
    return _comment(statement, found[1]).strip() == found[0]
