"""How long `ccp lsp` takes to answer a keystroke in a mined file, over a real pipe.

python benchmarks/editor.py [RULES [FLAG...]]

Without arguments, it mines a synthetic table and types in 5,000 lines of the result.
"""

import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import shapes

import ccp

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
from lsp.editing import Editor, position

LINES, PAUSE = 5000, 0.15
TYPED = "genre=g1 ≻ genre=gg2 ≻ others by 0.4"


def mined(folder):
    table = folder / "ratings.parquet"
    shapes.ratings(200_000).write_parquet(table)
    text = shapes.with_sections(ccp.dumps(ccp.mine(table)).partition("[ranking]")[0], LINES)
    return "".join(text.splitlines(keepends=True)[:LINES]), ["--ratings", str(table)]


def timed(action, *arguments, **keywords):
    start = time.perf_counter()
    action(*arguments, **keywords)
    return 1000 * (time.perf_counter() - start)


def run(folder, text, flags):
    editor = Editor(folder, *flags)
    above, header, below = text.partition("[user ")
    opening = timed(editor.open, f"{above}\n{header}{below}")
    print(f"{len(text.splitlines()):,} lines; the first diagnostics take {opening:,.0f} ms")
    waits = {"diagnostics": [], "completion": [], "colours": []}
    for place, key in enumerate(TYPED):
        at, after = (position(above + TYPED[:end]) for end in (place, place + 1))
        waits["diagnostics"].append(timed(editor.edit, {"start": at, "end": at}, key))
        waits["completion"].append(timed(editor.ask, "completion", position=after))
        waits["colours"].append(timed(editor.ask, "semanticTokens/full"))
        time.sleep(PAUSE)
    for name, times in waits.items():
        print(f"{name} after a keystroke: median {median(times):.0f} ms, most {max(times):.0f} ms")
    for method in "hover", "documentSymbol":
        print(f"{method}: {timed(editor.ask, method, position=at):,.0f} ms")
    editor.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        given = sys.argv[1:] and (Path(sys.argv[1]).read_text("utf-8"), sys.argv[2:])
        run(Path(name), *(given or mined(Path(name))))
