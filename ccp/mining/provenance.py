"""The hand-written lines of a file, so that mining again loses nobody's work."""

from __future__ import annotations

from pathlib import Path

from attrs import evolve

from ccp.errors import CcpError, FileError, counted
from ccp.io import files
from ccp.language.parser import load
from ccp.language.stamps import is_mined
from ccp.rules.ruleset import RuleSet
from ccp.rules.statements import Section, Statement


def is_blank(statement: Statement) -> bool:
    return type(statement) is Statement and statement.comment is None


def hand_written(rules: RuleSet) -> list[Statement]:
    """Without the mined lines, and without the headers that only they were under."""
    kept: list[Statement] = []
    header, had_mined = None, False
    for statement in rules.statements:
        if isinstance(statement, Section):
            if header and not had_mined:
                kept.append(header)
            header, had_mined = statement, False
            if is_mined(statement):
                header, had_mined = evolve(statement, comment=None), True
                continue
            if statement.comment is None:
                continue
            header = None
        if is_mined(statement):
            had_mined = True
        elif not (is_blank(statement) and header):
            kept += [header, statement] if header else [statement]
            header = None
    return kept + ([header] if header and not had_mined else [])


def guard(path: files.PathLike, kept: RuleSet | None) -> None:
    """Refuse to let mined rules replace a file that has hand-written lines beyond `kept`."""
    if not Path(path).is_file():
        return
    name = files.display_name(path)
    try:
        there = hand_written(load(path))
    except CcpError:
        raise FileError(
            f"{name} exists and cannot be read as rules, so it is left alone; "
            "mend or remove it, or choose another name"
        ) from None
    safe = set(map(_identity, kept.statements if kept else ()))
    if lost := [s for s in there if not is_blank(s) and _identity(s) not in safe]:
        raise FileError(
            f"{name} has {counted(len(lost), 'hand-written line')} that would be lost, the first "
            f"at line {lost[0].line}. To keep them, add --keep {name}"
        )


def _identity(statement: Statement) -> tuple[object, ...]:
    return statement, statement.comment, statement.origin.inner_comments
