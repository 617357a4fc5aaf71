#!/usr/bin/env python3
"""Writes the results in bench/results into docs/performance.md, and draws docs/lu.svg.

usage: publish.py [--check]

A table in the page follows a line such as `<!-- h100: lu/gpu nopivot/ -->`, which names result
files and the prefixes of cases. With --check nothing is written, and a stale table is an error.
Drawing needs Matplotlib.
"""

import csv
import json
import re
import sys
from dataclasses import dataclass
from pathlib import Path

BENCH = Path(__file__).resolve().parent
PAGE = BENCH.parent / "docs" / "performance.md"
CHART = BENCH.parent / "docs" / "lu.svg"
MACHINES = {"h100": "H100", "cpu": "2 cores", "cpu16": "16 cores"}
TABLE = re.compile(r"^(<!-- ([\w ]+): (.+) -->\n)(?:\|.*\n)*", re.MULTILINE)


@dataclass(frozen=True)
class Result:
    case: str
    machine: str
    seconds: float
    baseline: str
    baseline_seconds: float
    correct: bool
    flops: float | None
    ceiling_seconds: float | None

    @property
    def ratio(self) -> float:
        return self.baseline_seconds / self.seconds


def read_results(name: str) -> list[Result]:
    """The last result of each case that has a baseline."""
    lines = (BENCH / "results" / f"{name}.jsonl").read_text().splitlines()
    latest = {each["case"]: each for each in map(json.loads, lines)}
    return [
        Result(
            case,
            MACHINES[name],
            each["seconds"],
            each["baseline"],
            each["baseline_seconds"],
            each["correct"],
            each.get("flops"),
            each.get("ceiling_seconds"),
        )
        for case, each in latest.items()
        if "baseline" in each
    ]


def read_aims() -> dict[str, float]:
    with (BENCH / "aims.tsv").open() as table:
        return {row["case"]: float(row["ratio"]) for row in csv.DictReader(table, delimiter="\t")}


def in_digits(value: float) -> str:
    return f"{value:,.0f}" if value >= 99.95 else f"{value:#.3g}"


def in_units(seconds: float) -> str:
    scale, unit = (1.0, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{in_digits(seconds * scale)} {unit}"


def verdict(result: Result, aim: float | None) -> str:
    if not result.correct:
        return "**wrong**"
    if aim is not None and result.ratio < aim:
        return f"**{in_digits(result.ratio)}, short**"
    return in_digits(result.ratio)


def table_of(names: list[str], prefixes: list[str]) -> str:
    aims = read_aims()
    results = [result for name in names for result in read_results(name)]
    rows = [["Case", "Machine", "Stria", "Against", "Its time", "Ratio", "Aim"], ["---"] * 7]

    for prefix in prefixes:
        cases = dict.fromkeys(each.case for each in results if each.case.startswith(prefix))
        if not cases:
            sys.exit(f"no result in {' or '.join(names)} starts with {prefix}")
        for result in (each for case in cases for each in results if each.case == case):
            aim = aims.get(result.case)
            rows.append(
                [
                    f"`{result.case}`",
                    result.machine,
                    in_units(result.seconds),
                    result.baseline.replace("<t>", "?"),
                    in_units(result.baseline_seconds),
                    verdict(result, aim),
                    "" if aim is None else f"{aim:,g}",
                ]
            )
    shown = rows if len(names) > 1 else [row[:1] + row[2:] for row in rows]
    return "".join(f"| {' | '.join(row)} |\n" for row in shown)


def draw_chart() -> None:
    import matplotlib.pyplot as plt

    points = sorted(
        (int(each.case.rsplit("/", 1)[1]), each.flops / 1e12, each, each.ceiling_seconds)
        for each in read_results("h100")
        if each.case.startswith("lu/gpu/d/") and each.flops and each.ceiling_seconds
    )
    sizes = [n for n, _, _, _ in points]
    lines = [
        ("Ceiling: cuBLAS gemm", "#888888", "--", [f / s for _, f, _, s in points]),
        ("Stria", "#0b62a4", "o-", [f / each.seconds for _, f, each, _ in points]),
        ("cuSOLVER", "#d9730d", "s-", [f / each.baseline_seconds for _, f, each, _ in points]),
    ]
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "stria"})
    figure, axes = plt.subplots(figsize=(7.2, 3.8), layout="constrained")
    for label, colour, style, rates in lines:
        axes.plot(sizes, rates, style, color=colour, label=label, markersize=4)
    ticks = [n for n in sizes if n.bit_count() == 1]
    axes.set_xscale("log", base=2)
    axes.set_xticks(ticks, [f"{n:,}" for n in ticks])
    axes.set(xlabel="n", ylabel="TFLOP/s", ylim=(0, None))
    axes.set_title("LU with partial pivoting, in double precision, on an H100")
    axes.grid(alpha=0.3)
    axes.legend(loc="upper left")
    figure.savefig(CHART, metadata={"Date": None})


def main() -> None:
    if sys.argv[1:] not in ([], ["--check"]):
        sys.exit(__doc__)
    old = PAGE.read_text(encoding="utf-8")
    new = TABLE.sub(lambda found: found[1] + table_of(found[2].split(), found[3].split()), old)
    if not sys.argv[1:]:
        PAGE.write_text(new, encoding="utf-8")
        draw_chart()
    elif new != old:
        sys.exit("docs/performance.md does not match bench/results: run bench/publish.py")


if __name__ == "__main__":
    main()
