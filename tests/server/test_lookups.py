import asyncio
from concurrent.futures import ThreadPoolExecutor

from ccp import Model, QueryError
from ccp.server.asking import Question
from ccp.server.lookups import Lookups


def test_queries_that_arrive_together_each_get_their_own_answer_or_fault(folder):
    model, lookups = Model("film-night.ccp", "ratings.csv"), Lookups()
    queries = [{"user": user, "item": "Tax Day"} for user in ("ana", "ben", "nobody")]
    faulty = {"user": "ana", "item": "m", "context": {"moood": "sad"}}

    async def together(queries):
        asked = (lookups.predict(model, Question(q, q["user"], 0, None)) for q in queries)
        return await asyncio.gather(*asked, return_exceptions=True)

    with ThreadPoolExecutor(1) as own_loop:
        alike, (fault, *beside_it) = (
            own_loop.submit(asyncio.run, together(given)).result()
            for given in (queries, [faulty, *queries])
        )
    assert alike == beside_it == list(map(model.predict, queries))
    assert isinstance(fault, QueryError) and str(fault).startswith("context: ")
