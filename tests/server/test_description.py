"""The OpenAPI description is true."""

import os
import subprocess
import sys

from jsonschema_rs import validator_for

EXAMPLES = os.environ.get("CCP_FUZZ_EXAMPLES", "15")


def test_each_body_is_described(start):
    description = start(store="store.db", ratings="ratings.csv").get("/openapi.json").json()
    for path, valid, invalid in [
        ("/eval", [{"item": {"id": 1, "genre": ["a"]}, "history": ["m1"]}], {"user": "ana"}),
        ("/recommend", {"only": {"year": "2000.."}, "n": 3}, {"n": -1}),
        ("/ratings", {"user": "a", "item": 1}, {"user": "a", "item": 1, "rating": 6}),
    ]:
        body = description["paths"][path]["post"]["requestBody"]
        schema = body["content"]["application/json"]["schema"]
        validator = validator_for(schema | {"components": description["components"]})
        assert validator.is_valid(valid) and not validator.is_valid(invalid)


def test_schemathesis_finds_no_mismatch(start):
    client = start(store="store.db", ratings="ratings.csv", token="secret")
    run = subprocess.run(
        [
            *(sys.executable, "-m", "schemathesis.cli", "run", f"{client.base_url}/openapi.json"),
            *("--header", "Authorization: Bearer secret", "--checks", "all", "--seed", "1"),
            *("--phases", "fuzzing", "--max-examples", EXAMPLES),
        ],
        capture_output=True,
        text=True,
        env=os.environ | {"NO_PROXY": "127.0.0.1"},
    )
    assert run.returncode == 0 and "Tested: 6" in run.stdout, run.stdout
