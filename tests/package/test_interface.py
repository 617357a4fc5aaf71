"""Which changes of the interface count as breaking it."""

import unittest

from interface import breaks, parse

KEPT = """function stria_f: int (int)
symbol stria_f: libstria.so.0
constant STRIA_A: 1
struct stria_view: 8 bytes
field stria_view.data: 0 void *
struct stria_sized: 16 bytes
field stria_sized.size: 0 size_t
field stria_sized.last: 8 int
"""


def after(old: str, new: str) -> list[str]:
    return list(breaks(parse(KEPT), parse(KEPT.replace(old, new))))


class InterfaceTest(unittest.TestCase):
    def test_additions_break_nothing(self) -> None:
        self.assertEqual(after("A: 1", "A: 1\nconstant STRIA_B: 2\nstruct stria_new: 4 bytes"), [])
        self.assertEqual(after("16 bytes", "24 bytes\nfield stria_sized.more: 16 int"), [])

    def test_every_removal_is_found(self) -> None:
        for line in KEPT.splitlines(keepends=True):
            self.assertEqual(after(line, ""), [f"{line.split(':')[0]} is gone"])

    def test_every_change_is_found(self) -> None:
        for old, new in (
            ("(int)", "(long)"),
            ("libstria.so", "libstria_io.so"),
            ("A: 1", "A: 2"),
            ("8 int", "8 float"),
            ("8 int", "12 int"),
            ("8 bytes", "16 bytes\nfield stria_view.more: 8 int"),
            ("16 bytes", "16 bytes\nfield stria_sized.in_the_padding: 12 int"),
        ):
            self.assertEqual(len(after(old, new)), 1, new)
