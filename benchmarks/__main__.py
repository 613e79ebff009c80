"""Rewrite the tables in docs/: python -m benchmarks DATA [SUITE...]"""

import importlib
import re
import sys
from pathlib import Path

from benchmarks.harness import ROW_HEADER, run_suite, table
from benchmarks.trainers import MODES

DOCS = Path(__file__).parents[1] / "docs"
PAGES = [DOCS / "performance.md", DOCS / "parameters.md", DOCS / "cluster.md"]


def write_table(suite, rows):
    """Replace what stands between a page's two markers for `suite`."""
    text = table(getattr(importlib.import_module(f"benchmarks.{suite}"), "HEADER", ROW_HEADER), rows)
    print(text, end="\n\n", flush=True)
    for page in PAGES:
        before, marker, rest = page.read_text("utf-8").partition(f"<!-- {suite} -->\n")
        if marker:
            page.write_text(f"{before}{marker}{text}\n{rest[rest.index('<!-- end -->') :]}", "utf-8")


def draw_chart(rows):
    from matplotlib.figure import Figure

    rows = [row for row in rows if row.work in MODES]
    figure = Figure((8, 3.2), layout="constrained")
    axes = figure.subplots()
    theirs = axes.barh([n - 0.19 for n in range(4)], [row.theirs for row in rows], 0.36, color="#aab2bd")
    ours = axes.barh([n + 0.19 for n in range(4)], [row.ours for row in rows], 0.36, color="#d9541e")
    axes.bar_label(theirs, [f"{row.theirs:.0f} s" for row in rows], padding=4)
    axes.bar_label(
        ours, [f"{row.ours:.1f} s, {row.theirs / row.ours:.0f}x" for row in rows], padding=4, weight="bold"
    )
    axes.set_yticks(range(4), [row.work.replace(", ", ",\n") for row in rows])
    axes.set(xticks=[], title="From a file of 17M words to a saved model, on 2 cores")
    axes.tick_params(length=0)
    axes.invert_yaxis()
    axes.margins(x=0.08)
    axes.spines[["top", "right", "bottom"]].set_visible(False)
    axes.legend([theirs, ours], ["gensim", "wordkiln"], frameon=False)
    figure.savefig(DOCS / "images" / "speed.png", dpi=110)


def main(data, *suites):
    for suite in suites or re.findall(
        r"<!-- (?!end)(\w+) -->", "".join(page.read_text("utf-8") for page in PAGES)
    ):
        rows = run_suite(suite, Path(data).resolve())
        write_table(suite, rows)
        if suite == "compare":
            draw_chart(rows)


if __name__ == "__main__":
    main(*sys.argv[1:]) if sys.argv[1:] else sys.exit(__doc__)
