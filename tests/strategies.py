"""Rules with any text, for the language; and a small world in which rules often apply."""

from hypothesis import strategies as st

from ccp import (
    OTHERS,
    AllOf,
    Constraint,
    Preference,
    Range,
    Rule,
    RuleSet,
    Selector,
    Variable,
    VariableRange,
)
from ccp.rules.values import canonical

AWKWARD = "and in over by others rating mean scale user İn in-x rating-5".split()
AWKWARD += "never only first after after.x $a ranking".split()
AWKWARD += "18-25 3D a,b 1..5 ? 1.50 -0 007 #".split()
texts = st.one_of(
    st.text(max_size=6), st.sampled_from(AWKWARD), st.text('a1 .-/_"\\<', max_size=5)
).filter(canonical)
amounts = st.decimals(-1000, 1000, places=3)
any_members = st.lists(
    texts | st.none() | st.builds(Range, st.none() | amounts, st.none() | amounts, st.booleans()),
    min_size=1,
    max_size=12,
)


def sides_of(members):
    @st.composite
    def sides(draw):
        found = draw(st.lists(members, min_size=1, max_size=3))
        if len(found) == 1 or draw(st.booleans()):
            found.insert(draw(st.integers(0, len(found))), OTHERS)
        return found

    return sides()


def rules_of(conditions, preferences, shifts, users):
    conditions = st.lists(conditions, max_size=3)
    return st.builds(
        Rule, conditions, st.lists(preferences, min_size=1, max_size=2), user=users
    ) | st.builds(Rule, conditions, shift=shifts, user=users)


any_rules = rules_of(
    st.builds(Selector, texts, any_members),
    st.builds(Preference, texts, sides_of(any_members), st.none() | amounts.map(abs)),
    amounts,
    st.none() | texts,
)
any_selectors = st.builds(Selector, texts, any_members)
any_variables = st.builds(Variable, texts)
with_variables = st.one_of(
    any_variables,
    st.builds(VariableRange, any_variables, st.none() | amounts | any_variables, st.booleans()),
    st.builds(VariableRange, st.none() | amounts, any_variables, st.booleans()),
)
kinds = st.sampled_from(["never", "only", "first"])
any_constraints = st.builds(
    Constraint,
    kinds,
    st.lists(any_selectors | st.builds(Selector, texts, with_variables), min_size=1, max_size=2),
    st.lists(any_selectors, max_size=2),
    st.none() | texts,
)


def joined_preferences(selectors, strengths):
    def preference(joined, other, strength):
        return Preference(joined[0].name, [AllOf(joined), other], strength)

    pairs = st.lists(selectors, min_size=2, max_size=2)
    return st.builds(preference, pairs, st.just(OTHERS) | pairs.map(AllOf), strengths)


any_themes = st.builds(Preference, texts, sides_of(any_members), amounts.map(abs), amounts.map(abs))
any_list_rules = st.builds(
    Rule,
    st.lists(any_selectors, max_size=2),
    st.tuples(joined_preferences(any_selectors, st.none())),
    ranking=st.booleans(),
)
any_rule_sets = st.builds(
    RuleSet.of,
    st.lists(
        any_rules
        | any_constraints
        | any_list_rules
        | st.builds(Rule, st.just(()), st.tuples(any_themes)),
        max_size=3,
    ),
    recency=st.none() | st.just(0.5),
    context=st.none() | st.lists(texts, max_size=12),
    mean=st.none() | amounts,
    taste=st.none() | st.dictionaries(texts, amounts.map(abs), max_size=2),
    merge=st.none() | st.dictionaries(texts, st.lists(texts, min_size=1, max_size=3), max_size=2),
)

DIMENSIONS = ["mood", "company", "heat"]
values = st.integers(1, 3)
ranges = st.builds(Range, st.none() | values, st.none() | values, st.booleans())
members = st.lists(values | ranges, min_size=1, max_size=2)
tenths = st.integers(0, 20).map(lambda n: n / 10)
rules = rules_of(
    st.builds(
        Selector,
        st.sampled_from(DIMENSIONS),
        st.lists(values | ranges | st.none(), min_size=1, max_size=2),
    ),
    st.builds(
        Preference,
        st.sampled_from(["genre", "year", "item"]),
        sides_of(members),
        st.none() | tenths,
    ),
    tenths.map(lambda n: round(n - 1, 1)),
    st.sampled_from([None, None, "ana", "ben"]),
)
rule_sets = st.builds(
    RuleSet.of,
    st.lists(rules, max_size=6),
    method=st.sampled_from(["weighted", "reorder"]),
    context=st.sampled_from([None, DIMENSIONS]),
    similarity=st.sampled_from([None, 0, 30, 50, 100]),
    fallback=st.sampled_from([None, "item", "global,user", "item,user,global"]),
    use=st.sampled_from([None, "general", "individual"]),
    mean=st.sampled_from([None, 3.5]),
    scale=st.sampled_from([None, (1, 5)]),
)
contexts = st.dictionaries(st.sampled_from(DIMENSIONS), values | st.none())
items = st.fixed_dictionaries(
    {"id": values}, optional={"genre": st.lists(values, max_size=3), "year": values | st.none()}
)
past_ratings = st.fixed_dictionaries(
    {"item": items, "context": contexts, "rating": st.integers(1, 5)}
)
queries = st.fixed_dictionaries(
    {"item": items, "context": contexts, "history": st.lists(past_ratings, max_size=8)},
    optional={"user": st.sampled_from(["ana", "ben", "new"])},
)

plain_members = st.lists(values | ranges, min_size=1, max_size=2)
on_context = st.builds(Selector, st.sampled_from(DIMENSIONS), plain_members)
on_items = st.builds(Selector, st.sampled_from(["genre", "year", "item"]), plain_members)
on_history = st.builds(Selector, st.sampled_from(["after", "after.genre"]), plain_members)
ranking_rules = st.builds(
    Rule,
    st.lists(on_context | on_history, max_size=2),
    st.tuples(
        st.builds(Preference, st.sampled_from(["genre", "item"]), sides_of(members), tenths)
        | joined_preferences(on_items, tenths)
    ),
    ranking=st.just(True),
)
constraints = st.builds(
    Constraint,
    kinds,
    st.lists(on_items | st.just(Selector("year", Variable("heat"))), min_size=1, max_size=2),
    st.lists(on_context, max_size=1),
    st.sampled_from([None, None, None, "ana"]),
)
catalogues = st.lists(
    st.fixed_dictionaries({"genre": st.lists(values, max_size=2), "year": values | st.none()}),
    min_size=3,
    max_size=6,
).map(lambda found: [{"item": number, **item} for number, item in enumerate(found, 1)])
histories = st.lists(
    st.fixed_dictionaries(
        {
            "user": st.sampled_from(["ana", "ben"]),
            "item": values,
            "rating": st.integers(1, 5) | st.none(),
            "mood": values | st.none(),
            "when": st.sampled_from(["2020-01-13", "2021-01-13", "2022-01-13"]),
        }
    ),
    max_size=6,
)
list_queries = st.fixed_dictionaries(
    {"context": contexts},
    optional={
        "user": st.sampled_from(["ana", "ben", "new"]),
        "history": st.lists(
            values | st.fixed_dictionaries({"item": values, "rating": st.integers(1, 5)}),
            max_size=3,
        ),
    },
)
