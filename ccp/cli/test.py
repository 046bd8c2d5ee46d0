from __future__ import annotations

from typing import Any

import click

from ccp.cli import options as o
from ccp.cli import output


@click.command()
@click.argument("rules")
@click.argument("cases")
@o.formats("json")
@o.evaluating
def command(rules: str, cases: str, form: str, **options: Any) -> bool:
    """Run test cases against rules.

    CASES is a JSON list, or JSON Lines, of {"name": …, "query": {…}, "expect": {…}}.
    """
    from ccp.authoring.cases import run_cases
    from ccp.io import files, jsontext
    from ccp.model import Model

    o.one_from_stdin(rules, cases, **options)
    with output.working("Testing"):
        text, name = files.read_text(cases), files.display_name(cases)
        records = jsontext.read(text, name).records if text.strip() else []
        for_many = any(isinstance(case, dict) and "users" in case for case in records)
        model = Model(rules, one_off=not for_many, **options)
        outcomes = run_cases(model, records)
    output.note(
        [*model.notes, *([] if outcomes else [f"{name} has no cases, which counts as a failure"])]
    )
    if form == "json":
        output.write_json(outcomes.to_dict())
    else:
        for case, failures in outcomes:
            output.write_lines(
                [f"{'FAIL' if failures else 'ok  '}  {case}", *(f"      {f}" for f in failures)]
            )
        print(f"{len(outcomes) - outcomes.failed} passed, {outcomes.failed} failed")
    return bool(outcomes.failed or not outcomes)
