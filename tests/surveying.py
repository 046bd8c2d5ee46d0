from ccp.dataset.schema import Schema
from ccp.dataset.sources import Sources
from ccp.dataset.survey import survey
from ccp.rules.settings import Settings


def surveyed(ratings, items=None):
    """What mining would declare and report, without the mining."""
    schema = Schema(Settings())
    sources = Sources.load(schema, ratings, items, None, {})
    return survey(sources.ratings, sources.sides, schema)
