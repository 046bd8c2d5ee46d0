from __future__ import annotations

from typing import Annotated

from typer import Argument, Exit

from ccp.cli import options as o
from ccp.cli import output


def command(
    rules: o.Rules,
    cases: Annotated[str, Argument(metavar="CASES", help="A JSON list of cases, or JSON Lines.")],
    ratings: o.Ratings = None,
    items: o.Items = None,
    users: o.Users = None,
    form: o.TextOrJson = o.PlainFormat.text,
    method: o.Method = None,
    encoding: o.Encoding = None,
    sheet: o.Sheet = None,
) -> None:
    """Run test cases against rules."""
    from ccp import files, jsontext
    from ccp.authoring.cases import run_cases
    from ccp.model import Model

    o.one_from_stdin(rules, cases, ratings, items, users)
    with output.working("Testing"):
        model = Model(
            rules,
            ratings,
            items,
            users,
            encoding=encoding,
            sheet=sheet,
            method=method,
            one_off=True,
        )
        text, name = files.read_text(cases), files.display_name(cases)
        outcomes = run_cases(model, jsontext.read(text, name).records if text.strip() else [])
    failed = sum(bool(outcome.failures) for outcome in outcomes)
    passed = len(outcomes) - failed
    output.note(
        [*model.notes, *([] if outcomes else [f"{name} has no cases, which counts as a failure"])]
    )
    if form == o.PlainFormat.json:
        output.write_json(
            {
                "passed": passed,
                "failed": failed,
                "cases": [outcome._asdict() for outcome in outcomes],
            }
        )
    else:
        for case, failures in outcomes:
            output.write_lines(
                [f"{'FAIL' if failures else 'ok  '}  {case}", *(f"      {f}" for f in failures)]
            )
        print(f"{passed} passed, {failed} failed")
    raise Exit(bool(failed or not outcomes))
