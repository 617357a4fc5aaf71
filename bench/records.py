"""The recorded results: bench/results/MACHINE.jsonl, with a line of JSON for each case.

A line is what a benchmark printed, with the commit that was measured as one more member.
"""

import json
import re
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Machine:
    name: str
    gpu: str | None  # these two complete "Measured on ..."
    cpu: str


# Of the machines with a GPU, the first that has measured a case supplies its result.
MACHINES = (
    Machine("h200", "an NVIDIA H200", "the H200's host (16 cores)"),
    Machine("h100", "an NVIDIA H100", "the H100's host (16 cores)"),
    Machine("one_thread", None, "one thread of an AMD EPYC, in CPU time"),
    Machine("one_thread_avx2", None, "one thread of an AMD EPYC with AVX2, in CPU time"),
)


@dataclass(frozen=True)
class Result:
    case: str
    machine: Machine
    commit: str
    seconds: float | None  # None if the run failed
    peer: str
    peer_versions: tuple[str, ...]
    peer_seconds: float
    correct: bool
    flops: float | None
    ceiling_seconds: float | None

    @property
    def hardware(self) -> str:
        on_cpu = "/cpu/" in self.case or self.case.startswith("read/")
        return self.machine.cpu if on_cpu or not self.machine.gpu else self.machine.gpu


def read_lines(path: Path) -> dict[str, dict[str, Any]]:
    """The last line of each case. Notes that a benchmark printed in between are passed over."""
    lines = path.read_text(encoding="utf-8").splitlines()
    parsed = [json.loads(line) for line in lines if line.startswith("{")]
    return {each["case"]: each for each in parsed}


def has_peer(line: dict[str, Any]) -> bool:
    return line.get("baseline_seconds") is not None


def parse_result(line: dict[str, Any], machine: Machine) -> Result:
    """A baseline is `NAME` or `NAME (VERSION, VERSION...)`."""
    if "commit" not in line:
        raise ValueError(
            f"{line['case']} in {machine.name}.jsonl names no commit: "
            f"add results with `publish.py --record {machine.name} COMMIT FILE`"
        )
    peer, _, versions = line["baseline"].partition(" (")
    return Result(
        case=line["case"],
        machine=machine,
        commit=line["commit"],
        seconds=line["seconds"],
        peer=peer,
        peer_versions=tuple(filter(None, versions.removesuffix(")").split(", "))),
        peer_seconds=line["baseline_seconds"],
        correct=line["correct"],
        flops=line.get("flops"),
        ceiling_seconds=line.get("ceiling_seconds"),
    )


def case_order(case: str) -> list[str | int]:
    """Double precision comes first, and sizes compare as numbers."""
    parts = re.split(r"(\d+)", case.replace("/d/", "//"))
    return [int(part) if part.isdigit() else part for part in parts]


def read_results(folder: Path) -> list[Result]:
    """Every result that has a peer, in the order of the machines and then of the cases."""
    results = []
    for machine in MACHINES:
        path = folder / f"{machine.name}.jsonl"
        lines = read_lines(path) if path.exists() else {}
        cases = sorted((case for case in lines if has_peer(lines[case])), key=case_order)
        results += [parse_result(lines[case], machine) for case in cases]
    return results


def current(results: list[Result]) -> list[Result]:
    """Without those that an earlier one of MACHINES replaces."""
    first: dict[tuple[str, bool], Result] = {}
    for result in results:
        first.setdefault((result.case, result.machine.gpu is None), result)
    return list(first.values())


def record(folder: Path, machine: str, commit: str, output: Path) -> None:
    """Adds a benchmark's output to a machine's file, in place of the same cases there."""
    names = [each.name for each in MACHINES]
    if machine not in names:
        raise ValueError(f"{machine!r} is no machine: records.py has {', '.join(names)}")
    if not re.fullmatch(r"[0-9a-f]{7,40}", commit):
        raise ValueError(f"{commit!r} is not the hash of a commit")
    added = read_lines(output)
    if not added:
        raise ValueError(f"{output} has no results: run the benchmark with --json")
    for case, line in added.items():
        if not line["correct"]:
            print(f"warning: {case} failed", file=sys.stderr)
        if not has_peer(line):
            print(f"warning: {case} ran without a peer, and will not be shown", file=sys.stderr)

    path = folder / f"{machine}.jsonl"
    lines = read_lines(path) if path.exists() else {}
    lines |= {case: {**line, "commit": commit[:7]} for case, line in added.items()}
    path.write_text("".join(json.dumps(line) + "\n" for line in lines.values()), encoding="utf-8")
