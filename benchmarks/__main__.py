"""Rewrite tables in docs/: python -m benchmarks DATA [SUITE...]. With no suite, those of performance.md."""

import importlib
import re
import sys
from pathlib import Path

from benchmarks.harness import ROW_HEADER, run_suite, table

DOCS = Path(__file__).parents[1] / "docs"
PAGES = sorted(DOCS.glob("*.md"))


def write_table(suite, rows):
    """Replace what stands between a page's two markers for `suite`."""
    text = table(getattr(importlib.import_module(f"benchmarks.{suite}"), "HEADER", ROW_HEADER), rows)
    print(text, end="\n\n", flush=True)
    for page in PAGES:
        before, marker, rest = page.read_text("utf-8").partition(f"<!-- {suite} -->\n")
        if marker:
            page.write_text(f"{before}{marker}{text}\n{rest[rest.index('<!-- end -->') :]}", "utf-8")


def main(data, *suites):
    listed = re.findall(r"<!-- (?!end)(\w+) -->", (DOCS / "performance.md").read_text("utf-8"))
    for suite in suites or listed:
        write_table(suite, run_suite(suite, Path(data).resolve()))


if __name__ == "__main__":
    main(*sys.argv[1:]) if sys.argv[1:] else sys.exit(__doc__)
