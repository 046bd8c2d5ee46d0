"""What is wrong or doubtful in a rule file."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Unpack

from ccp.authoring import conflicts, evidence, logic, slips
from ccp.authoring.evidence import Evidence
from ccp.authoring.findings import Finding
from ccp.authoring.meaning import Meanings
from ccp.authoring.spelling import Spelling
from ccp.authoring.vocabulary import Vocabulary
from ccp.dataset.dataset import Dataset
from ccp.dataset.schema import Schema
from ccp.dataset.sources import Sources
from ccp.errors import Problem, TableError
from ccp.io.reader import TablesLike
from ccp.language.parser import parse_leniently
from ccp.rules.keywords import Declared
from ccp.rules.ruleset import RuleSet
from ccp.rules.settings import Settings
from ccp.rules.statements import Section

if TYPE_CHECKING:
    from ccp.model import Model

MOST_FINDINGS = 1000


class Findings(NamedTuple):
    """`evidence` is the ratings' verdict on each preference and shift, if ratings were given."""

    problems: list[Problem]
    evidence: list[Evidence]

    def fails(self, strict: bool = False) -> bool:
        return any(strict or problem.severity == "error" for problem in self.problems)

    def to_dict(self) -> dict[str, Any]:
        return {name: [entry.to_dict() for entry in part] for name, part in self._asdict().items()}


def check(
    rules: RuleSet | str,
    ratings: TablesLike = None,
    items: TablesLike = None,
    users: TablesLike = None,
    *,
    file: str = "<rules>",
    **declared: Unpack[Declared],
) -> Findings:
    """Check a RuleSet, or the text of a rule file; text may have syntax errors."""
    rules, problems = _read(rules, file)
    schema = _schema(rules, rules.settings._replace(method=rules.method).overridden(**declared))
    vocabulary = _vocabulary(schema, Sources.load(schema, ratings, items, users, declared))
    return _findings(rules, problems, schema, vocabulary, verdicts=True)


class Checker:
    """Checks one draft after another against the tables of a loaded model.

    The tables are coded again only for verdicts, or when a draft's declarations change.
    """

    def __init__(self, model: Model) -> None:
        self._model = model
        written = model.rules.settings._replace(method=model.rules.method)
        self._overrides = {
            name: value
            for name, value in model.settings._asdict().items()
            if value != getattr(written, name)
        }
        self._latest: tuple[Settings, Vocabulary | None] | None = None

    @cached_property
    def vocabulary(self) -> Vocabulary:
        """Of the tables as the model's own rules read them."""
        return Vocabulary(self._model.dataset)

    def check(
        self, rules: RuleSet | str, *, file: str = "<rules>", verdicts: bool = False
    ) -> Findings:
        rules, problems = _read(rules, file)
        settings = rules.settings._replace(**{"method": rules.method, **self._overrides})
        schema = _schema(rules, settings)
        try:
            vocabulary = self._coded(schema) if verdicts else self._for_declarations(schema)
            return _findings(rules, problems, schema, vocabulary, verdicts)
        except TableError as error:
            # A half-typed declaration may not fit the tables; the rest can still be checked.
            return _findings(rules, [*problems, Problem(str(error), file)], schema, None, False)

    def _for_declarations(self, schema: Schema) -> Vocabulary | None:
        if schema.settings._replace(method=self._model.settings.method) == self._model.settings:
            return self.vocabulary if any(self._model.tables) else None
        latest = self._latest
        if not latest or latest[0] != schema.settings:
            latest = self._latest = schema.settings, self._coded(schema)
        return latest[1]

    def _coded(self, schema: Schema) -> Vocabulary | None:
        return _vocabulary(schema, Sources.load(schema, *self._model.tables, {}))


def _read(rules: RuleSet | str, file: str) -> tuple[RuleSet, list[Problem]]:
    return parse_leniently(rules, file) if isinstance(rules, str) else (rules, [])


def _schema(rules: RuleSet, settings: Settings) -> Schema:
    return Schema(settings, rules.rules, rules.ranking)


def _vocabulary(schema: Schema, sources: Sources) -> Vocabulary | None:
    return Vocabulary(Dataset(schema, sources, refuse_typos=False)) if any(sources.tables) else None


def _findings(
    rules: RuleSet,
    problems: list[Problem],
    schema: Schema,
    vocabulary: Vocabulary | None,
    verdicts: bool,
) -> Findings:
    spelling, meanings = Spelling(schema, vocabulary), Meanings(schema)
    every_rule = (*rules.rules, *rules.ranking)
    catalogue = vocabulary.catalogue if vocabulary and len(vocabulary.catalogue) else None
    found = list(spelling.of_rules(every_rule))
    found += [finding for line in rules.constraints for finding in spelling.findings(line)]
    # That a misspelt line holds no item goes without saying.
    misspelt = {id(finding.statement) for finding in found if finding.fix}
    found += conflicts.misread(rules.constraints, catalogue) if catalogue else ()
    found += conflicts.findings(
        [c for c in rules.constraints if id(c) not in misspelt], meanings, catalogue
    )
    if catalogue:
        found += conflicts.empty_sides((r for r in every_rule if id(r) not in misspelt), catalogue)
    found += [*logic.findings(every_rule, meanings), *slips.findings(rules, schema.settings)]
    measured = []
    if vocabulary and vocabulary.dataset.sources.ratings:
        found += _strangers(rules, vocabulary)
        measured = evidence.measure(rules.rules, vocabulary.dataset) if verdicts else []
        found += evidence.contradictions(measured)
    return Findings(_in_order(problems, found), measured)


def _in_order(problems: list[Problem], found: list[Finding]) -> list[Problem]:
    """Of very many findings, errors are kept before warnings."""
    found = sorted(found, key=lambda finding: (finding.severity, finding.statement.line))
    located = [*problems, *(finding.located() for finding in found[:MOST_FINDINGS])]
    located = sorted(dict.fromkeys(located), key=lambda problem: (problem.line, problem.column))
    if rest := found[MOST_FINDINGS:]:
        located.append(Problem(f"and {len(rest):,} more findings", severity=rest[0].severity))
    return located


def _strangers(rules: RuleSet, vocabulary: Vocabulary) -> Iterator[Finding]:
    for section in rules.statements:
        if isinstance(section, Section) and section.user and section.user not in vocabulary.users:
            yield Finding(section, None, f'the ratings have no user "{section.user}"')
