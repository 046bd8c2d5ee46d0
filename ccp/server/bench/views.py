"""The views of the served rules."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from functools import cached_property, lru_cache
from itertools import islice
from typing import Any, TypeVar

from ccp.authoring import overview
from ccp.authoring.check import Checker
from ccp.authoring.excerpts import LINE_END
from ccp.authoring.listing import Listing, kind_of, listing
from ccp.authoring.terms import Terms
from ccp.errors import QueryError, did_you_mean
from ccp.language.printer import one_line
from ccp.model import Model
from ccp.predict.queries import Thing, facts_of
from ccp.rules.ruleset import attribute_names, context_names
from ccp.rules.selectors import AllOf
from ccp.rules.settings import DEFAULT_SCALE
from ccp.rules.statements import Rule
from ccp.rules.values import ITEM, canonical, fold
from ccp.server.bench.asked import Asked
from ccp.server.bench.why import why

T = TypeVar("T")

# A context with more values than a menu should have gets a field to type in.
LONGEST_MENU, MOST_SUGGESTED, MOST_ATTRIBUTES = 40, 50, 3
RULES_A_PAGE, HEAT_ROWS, HEAT_COLUMNS = 50, 24, 8
MOST_USERS_COMPARED = 20_000


class Views:
    def __init__(self, model: Model, text: str) -> None:
        self.model, self.checker = model, Checker(model)
        self.text = LINE_END.sub("\n", text)
        self._listing = lru_cache(maxsize=4)(self._search)

    @cached_property
    def _terms(self) -> Terms:
        return Terms(self.model.rules, self.checker.vocabulary)

    @cached_property
    def _ranker(self) -> Model:
        return overview.with_stand_ins(self.model)[0]

    def state(self) -> Any:
        model, rules, schema = self.model, self.model.rules, self.model.dataset.schema
        ranking = [rule for rule in rules.ranking if not rule.is_link]
        leading = sorted([*rules.rules, *ranking], key=_prominence)
        contexts = context_names(leading) | self._terms.contexts
        return {
            "method": model.method,
            "scale": model.settings.scale or DEFAULT_SCALE,
            "kinds": Counter(map(kind_of, self._terms.statements)),
            "has_ratings": model.has_ratings,
            "has_lifts": any(not rule.on_history() for rule in ranking if rule.on_items()),
            "has_items": self._ranker is model,
            "repeats": bool(model.settings.repeats),
            "contexts": [self._field(column, name) for column, name in contexts.items()],
            "attributes": list((attribute_names(leading) | schema.attributes).values()),
            "in_rules": [
                name
                for column, name in (contexts | schema.attributes).items()
                if self._terms.named[column]
            ],
            "notes": model.notes,
        }

    def _field(self, column: str, name: str) -> dict[str, Any]:
        values, is_quantity = self._terms.values(column), self._terms.is_quantity(column)
        has_menu = 0 < len(values) <= LONGEST_MENU and not is_quantity
        return {
            "name": name,
            "menu": values if has_menu else None,
            "is_quantity": is_quantity,
            "on_map": column in self.model.dataset.schema.context,
        }

    def values(self, asked: Asked) -> Any:
        """Suggestions for a field: the values of a column, or without one, the users."""
        column, word = fold(asked.column), fold(asked.search.strip())
        titles = self.model.dataset.titles if column == ITEM else {}
        known = self._terms.values(column) if column else self._terms.users
        found = (value for value in known if word in fold(f"{value} {titles.get(value, '')}"))
        return [{"value": v, "label": titles.get(v)} for v in islice(found, MOST_SUGGESTED)]

    def ranking(self, asked: Asked) -> Any:
        model, entries, notes = self._ranker, [], ["there is no item to rank"]
        if len(model.ranker.catalogue):
            best = model.recommend(asked.query, asked.n + 1, include_rated=asked.rated)
            entries, notes = [entry.to_dict() for entry in best], list(best.notes)
        is_known = self.model.history.knows(asked.user) or asked.user in self._terms.users
        is_stranger = asked.user and not is_known
        if is_stranger and not any(f'"{asked.user}"' in note for note in notes):
            near = did_you_mean(asked.user, self._terms.users[:MOST_USERS_COMPARED])
            notes.insert(0, f'"{asked.user}" counts as a new user{near}')
        return {
            "items": [e | self._about(canonical(e["item"])) for e in entries[: asked.n]],
            "has_more": len(entries) > asked.n,
            "notes": notes,
            "own": self._known(asked.user, is_item=False),
        }

    def _about(self, item: str) -> dict[str, str]:
        """The id as text, since JavaScript would round a long number."""
        known = islice(self._known(item, is_item=True).items(), MOST_ATTRIBUTES)
        return {"item": item, "about": " ".join(f"{name}={value}" for name, value in known)}

    def _known(self, name: str, is_item: bool) -> dict[str, str]:
        """What the tables say of an item, or of a user. It applies where a query says nothing."""
        dataset, own = self.model.dataset, dict[str, list[str]]()
        catalog = dataset.items if is_item else dataset.users
        for fact in facts_of(Thing(is_item, name, ()), dataset.schema, catalog):
            if fact.value:
                own.setdefault(dataset.schema.spelling(fact.column), []).append(fact.spelled)
        return {column: "|".join(values) for column, values in own.items()}

    def why(self, asked: Asked) -> Any:
        model, item = self._ranker, asked.item
        if not model.dataset.items.knows(item):
            item = self.checker.vocabulary.ids_by_title.get(item.casefold(), "")
        if not item:
            raise QueryError(f'the tables have no item "{asked.item}"')
        return why(model, asked.query, item)

    def heat(self, asked: Asked) -> Any:
        model, schema = self.model, self.model.dataset.schema
        if fold(asked.attribute) not in schema.attributes:
            raise QueryError(f'attribute: the rules have no "{asked.attribute}"')
        if asked.lift:
            rules = [rule for rule in model.rules.ranking if not rule.on_history()]
        else:
            rules = [rule for rule in model.rules.rules if rule.user in (None, asked.user)]
        own, blank = self._known(asked.user, is_item=False), overview.UNKNOWN
        values = [*overview.choices(self._terms, fold(asked.attribute), rules), blank]
        cases = overview.choices(self._terms, fold(asked.by), rules) if asked.by else []
        # A trait is never unknown for a user who has one.
        cases += [] if asked.by in own else [blank if asked.by else blank._replace(label="always")]
        values = [value for value in values if fold(asked.search.strip()) in fold(value.label)]
        rows, row_page = page(values, asked.offset, HEAT_ROWS)
        columns, column_page = page(cases, asked.by_offset, HEAT_COLUMNS)
        contexts = [asked.context | ({asked.by: c.value} if asked.by else {}) for c in columns]
        items = [{asked.attribute: row.value} for row in rows]
        return {
            "rows": [row._asdict() for row in rows],
            "columns": [column._asdict() for column in columns],
            "scores": overview.lifts(model, rules, contexts, items)
            if asked.lift
            else overview.rule_scores(model, asked.user or None, contexts, items),
            "row_page": row_page,
            "column_page": column_page,
        }

    def rules(self, asked: Asked) -> Any:
        """A page of what `ccp show` lists; with a `line`, the page that has it."""
        found = self._listing(asked.search, asked.user, asked.kind, asked.by, asked.attribute)
        places = (place for place, line in enumerate(found.lines) if line.line == asked.line)
        lines, place = page(found.lines, next(places, asked.offset), RULES_A_PAGE)
        rules = [
            {
                "line": line.line,
                "kind": kind_of(line),
                "user": line.user,
                "rule": one_line(line, most=8),
                "reading": found.reading(line),
                "remark": line.remark,
            }
            for line in lines
        ]
        return {"rules": rules, "page": place}

    def _search(self, search: str, user: str, kind: str, context: str, attribute: str) -> Listing:
        return listing(
            self.model.rules,
            user=user or None,
            context=[context] if context else [],
            attribute=attribute,
            kinds=[kind] if kind else [],
            search=search,
            titles=self.model.dataset.titles,
        )


def _prominence(rule: Rule) -> tuple[bool, bool, bool, bool, float]:
    """The columns of the first rules make the most telling map."""
    depends_on_context = bool(rule.conditions and rule.preferences)
    # A joined side holds no item that has only one value.
    is_obscure = rule.is_long or any(AllOf in map(type, p.sides) for p in rule.preferences)
    return rule.user is not None, rule.ranking, is_obscure, not depends_on_context, -rule.reach()


def page(entries: Sequence[T], place: int, size: int) -> tuple[Sequence[T], dict[str, int]]:
    """The page that has the entry at this place, or else the last one."""
    start = max(min(place, len(entries) - 1), 0) // size * size
    return entries[start : start + size], {"start": start, "size": size, "count": len(entries)}
