#!/usr/bin/env python3
"""Writes bench/results into the tables of docs/performance.md and README.md, and draws docs/lu.svg.

Drawing needs Matplotlib.
"""

import argparse
import sys
from pathlib import Path

from chart import draw_chart
from records import current, read_results, record
from tables import fill_page

ROOT = Path(__file__).resolve().parents[1]
RESULTS = ROOT / "bench" / "results"
PAGES = (ROOT / "docs" / "performance.md", ROOT / "README.md")
CHART = ROOT / "docs" / "lu.svg"


def publish(check_only: bool) -> None:
    results = read_results(RESULTS)
    for page in PAGES:
        old = page.read_text(encoding="utf-8")
        new = fill_page(old, current(results))
        if new != old and check_only:
            raise ValueError(f"{page.name} does not match bench/results: run bench/publish.py")
        if new != old:
            page.write_text(new, encoding="utf-8")
    if not check_only:
        draw_chart(results, CHART)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    action = parser.add_mutually_exclusive_group()
    action.add_argument("--check", action="store_true", help="only fail if a table is out of date")
    action.add_argument(
        "--record",
        nargs=3,
        metavar=("MACHINE", "COMMIT", "FILE"),
        help="first add the lines of JSON in FILE, which were measured on MACHINE at COMMIT",
    )
    options = parser.parse_args()
    try:
        if options.record:
            machine, commit, output = options.record
            record(RESULTS, machine, commit, Path(output))
        publish(options.check)
    except (OSError, ValueError, ImportError) as error:
        sys.exit(f"publish.py: {error}")


if __name__ == "__main__":
    main()
