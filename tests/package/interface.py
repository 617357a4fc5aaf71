"""The public interface, and whether it still has all that interface.txt lists.

usage: interface.py check|record BUILD_DIR

A line of the list is "WHAT: FACT". Clang gives the declarations, a program that it compiles gives
the offsets and values, and nm gives the symbols.
"""

import json
import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
LIST = Path(__file__).with_name("interface.txt")

Facts = dict[str, str]
Node = dict[str, Any]


def output_of(*words: str | Path, given: str = "") -> str:
    return subprocess.run(words, input=given, stdout=subprocess.PIPE, text=True, check=True).stdout


def is_public(name: str) -> bool:
    """Headers end the names of their own helpers with an underscore."""
    return name.lower().startswith("stria_") and not name.endswith(("_", "_H"))


def members(node: Node, kind: str) -> list[Node]:
    return [inner for inner in node.get("inner", []) if inner["kind"] == kind]


def type_of(node: Node) -> str:
    return re.sub(r" at .*?:\d+:\d+", "", node["type"]["qualType"])


def printed(what: str, number: str, rest: str = "") -> str:
    return f'printf("{what}: %lld%s\\n", (long long){number}, "{rest}");'


def statements(node: Node) -> Iterator[str]:
    """C that prints the facts of one declaration."""
    name = node.get("name", "")
    for constant in members(node, "EnumConstantDecl"):
        if is_public(constant["name"]):
            yield printed(f"constant {constant['name']}", constant["name"])
    if not is_public(name):
        return
    if node["kind"] == "FunctionDecl":
        yield f'puts("function {name}: {type_of(node)}");'
    elif node["kind"] == "TypedefDecl" and type_of(node) not in (f"struct {name}", f"enum {name}"):
        yield f'puts("typedef {name}: {type_of(node)}");'
    elif node["kind"] == "RecordDecl" and node.get("completeDefinition"):
        record = f"{node['tagUsed']} {name}"
        yield printed(f"struct {name}", f"sizeof({record})", " bytes")
        for field in members(node, "FieldDecl"):
            offset = f"offsetof({record}, {field['name']})"
            yield printed(f"field {name}.{field['name']}", offset, f" {type_of(field)}")


def parse(text: str) -> Facts:
    return dict(line.split(": ", 1) for line in text.splitlines() if not line.startswith("#"))


def declared() -> Facts:
    folders = [ROOT / "include", *sorted(ROOT.glob("src/**/include"))]
    headers = [path for folder in folders for path in sorted(folder.glob("stria/*.h"))]
    source = "#include <stdio.h>\n" + "".join(
        f"#include <stria/{path.name}>\n" for path in headers if "generic" not in path.name
    )
    flags = shlex.split(output_of("pkg-config", "--cflags", "mpi-c"))
    clang = ["clang", "-xc", "-std=c11", *flags, *(f"-I{folder}" for folder in folders), "-"]

    tree = json.loads(output_of(*clang, "-fsyntax-only", "-Xclang", "-ast-dump=json", given=source))
    body = "\n".join(line for node in tree["inner"] for line in statements(node))
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "facts")
        output_of(*clang, "-o", program, given=f"{source}int main(void) {{\n{body}\n}}\n")
        facts = parse(output_of(program))

    macros = re.findall(
        r"^#define (\w+)(\(.*?\))?", output_of(*clang, "-E", "-dM", given=source), re.M
    )
    for name, parameters in sorted(macros):
        if is_public(name):
            facts[f"macro {name}"] = f"takes {parameters.count(',') + 1}" if parameters else "plain"
    return facts


def symbols_of(library: Path) -> list[str]:
    return [
        line.split()[-1] for line in output_of("nm", "-D", "--defined-only", library).splitlines()
    ]


def exported(build: Path) -> Facts:
    """Modules have no version in their names, and no interface that anyone else may use."""
    return {
        f"symbol {name}": library.name
        for library in sorted(build.glob("libstria*.so.*"))
        if re.search(r"\.so\.\d+$", library.name)
        for name in symbols_of(library)
        if not name.startswith("stria_private_")
    }


def first_number(fact: str) -> int:
    return int(fact.split()[0])


def breaks(kept: Facts, present: Facts) -> Iterator[str]:
    """What a program that was built against `kept` would stumble over."""
    for what, fact in kept.items():
        kind, name = what.split()
        may_grow = kind == "struct" and kept.get(f"field {name}.size") == "0 size_t"
        if what not in present:
            yield f"{what} is gone"
        elif present[what] != fact and not may_grow:
            yield f"{what} was {fact}, and is {present[what]}"

    # Where there was padding, an older program passes bytes that it never set.
    for what, fact in present.items():
        kind, name = what.split()
        old_size = kept.get(f"struct {name.split('.')[0]}")
        is_new_field = kind == "field" and what not in kept
        if is_new_field and old_size and first_number(fact) < first_number(old_size):
            yield f"{what} is new, but lies within the {old_size} that its struct had"


def main(action: str, build: str) -> int:
    kept = parse(LIST.read_text()) if LIST.exists() else {}
    present = declared() | exported(Path(build))
    found = list(breaks(kept, present))
    new = len(present.keys() - kept.keys())

    for line in found:
        print(f"interface: {line}")
    if action == "record":
        lines = "".join(f"{what}: {fact}\n" for what, fact in present.items())
        LIST.write_text(f"# Written by ./dev interface. A field's number is its offset.\n{lines}")
        print(f"interface: recorded {new} additions and {len(found)} breaks")
        return 0
    if new:
        print(f"interface: {new} additions are not guarded until ./dev interface records them")
    return 1 if found else 0


if __name__ == "__main__":
    if len(sys.argv) != 3 or sys.argv[1] not in ("check", "record"):
        sys.exit(__doc__)
    sys.exit(main(*sys.argv[1:]))
