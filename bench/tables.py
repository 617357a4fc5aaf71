"""Results as Markdown, written between the comment markers of a page.

    <!-- results: lu/gpu/* nopivot/* -->   the cases that match, unless they stand higher up
    <!-- other results -->                 those that no marker has taken, under a heading
    <!-- headline results -->              the cases of HEADLINES, in one table

Everything from a marker to the next `<!-- end of results -->` is replaced.
"""

import re
from fnmatch import fnmatchcase

from records import Result

BLOCK = re.compile(
    r"^<!-- (results: [^\n]+|other results|headline results) -->\n.*?^<!-- end of results -->$",
    re.MULTILINE | re.DOTALL,
)

HEADS = ["Case", "Stria", "Peer", "Peer's time", "Ratio"]

# The cases whose calls leave out some or all of the checks of a default call.
UNCHECKED = (
    "lu/*",
    "lu-*",
    "nopivot/*",
    "getrs/*",
    "potrf*",
    "mixed/*",
    "refined/*",
    "ooc*",
    "batched*",
    "interleaved/*",
    "tridiagonal/*",
)

# The README shows those that have a result.
HEADLINES = {
    "default/gpu/d/1024": "Solve, n = 1,024",
    "default/gpu/d/16384": "Solve, n = 16,384",
    "default/gpu/d/32768": "Solve, n = 32,768",
    "default-inverse/gpu/d/16384": "Inverse, n = 16,384",
    "default-definite/gpu/d/16384": "Positive definite solve, n = 16,384",
    "default-stack/gpu/d/16": "131,072 systems of 16 x 16",
    "lstsq/gpu/d/131072x1024": "Least squares, 131,072 x 1,024",
    "default/cpu/d/1024": "Solve on the CPU, n = 1,024",
    "default/cpu/d/4096": "Solve on the CPU, n = 4,096",
    "lu/gpu/d/16384": "LU alone, n = 16,384",
    "ooc/gpu/d/110000": "LU of a 97 GB matrix in host memory, n = 110,000",
    "grid/gpu/acoustic": "A step of 3-D acoustics on 512³ cells",
}


def in_digits(value: float) -> str:
    return f"{value:,.0f}" if value >= 99.95 else f"{value:#.3g}"


def in_units(seconds: float) -> str:
    scale, unit = (1.0, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{in_digits(seconds * scale)} {unit}"


def row(result: Result, title: str) -> list[str]:
    seconds = result.seconds
    is_unchecked = any(fnmatchcase(result.case, pattern) for pattern in UNCHECKED)
    return [
        f"{title} (unchecked)" if is_unchecked else title,
        in_units(seconds) if seconds else "",
        result.peer.replace("<t>", "?"),
        in_units(result.peer_seconds),
        in_digits(result.peer_seconds / seconds) if seconds and result.correct else "**failed**",
    ]


def markdown(heads: list[str], rows: list[list[str]]) -> str:
    return "".join(f"| {' | '.join(cells)} |\n" for cells in (heads, ["---"] * len(heads), *rows))


def table(results: list[Result]) -> str:
    """For results of the same hardware and commit."""
    versions = ", ".join(dict.fromkeys(v for each in results for v in each.peer_versions))
    caption = f"Measured on {results[0].hardware}, at commit `{results[0].commit}`"
    body = markdown(HEADS, [row(each, f"`{each.case}`") for each in results])
    return f"{caption}, against {versions}:\n\n{body}" if versions else f"{caption}:\n\n{body}"


def tables(results: list[Result]) -> str:
    groups: dict[tuple[str, str], list[Result]] = {}
    for result in results:
        groups.setdefault((result.hardware, result.commit), []).append(result)
    return "\n".join(map(table, groups.values()))


def headlines(results: list[Result]) -> str:
    """The page of all results has their commits and the peers' versions."""
    chosen = matching([each for each in results if each.machine.gpu], list(HEADLINES))
    rows = [[*row(each, HEADLINES[each.case]), each.hardware] for each in chosen]
    return markdown([*HEADS, "Measured on"], rows)


def matching(results: list[Result], patterns: list[str]) -> list[Result]:
    """In the order of the patterns."""
    found = (each for pattern in patterns for each in results if fnmatchcase(each.case, pattern))
    return list(dict.fromkeys(found))


def fill_page(text: str, results: list[Result]) -> str:
    remaining = list(results)

    def content(marker: str) -> str:
        if marker == "headline results":
            return headlines(results)
        if marker == "other results":
            return f"## Other cases\n\n{tables(remaining)}" if remaining else ""
        chosen = matching(remaining, marker.split()[1:])
        remaining[:] = [each for each in remaining if each not in chosen]
        return tables(chosen) or "No results are recorded for these cases.\n"

    return BLOCK.sub(
        lambda found: f"<!-- {found[1]} -->\n{content(found[1])}\n<!-- end of results -->", text
    )
