"""--plot, of stria ode and stria cells."""

import os
import struct
import subprocess
import zlib
from pathlib import Path
from xml.etree import ElementTree

from command import STRIA, CommandTest, put

WHITE = (255, 255, 255)
GREY = (176, 176, 176)
DARKEST = (68, 1, 84)
BRIGHTEST = (253, 231, 37)


def unfilter(kind: int, left: int, up: int, corner: int) -> int:
    nearest = min((left, up, corner), key=lambda x: abs(left + up - corner - x))
    return (0, left, up, (left + up) // 2, nearest)[kind]


def get_png(name: str) -> list[list[tuple[int, ...]]]:
    """The rows of an 8-bit RGB picture."""
    data = Path(name).read_bytes()
    width, height = struct.unpack_from(">II", data, 16)
    at, packed = 8, b""
    while at < len(data):
        length, kind = struct.unpack_from(">I4s", data, at)
        packed += data[at + 8 : at + 8 + length] if kind == b"IDAT" else b""
        at += length + 12
    raw, size = zlib.decompress(packed), 3 * width + 1
    rows, above = [], bytearray(size + 2)
    for y in range(height):
        kind, row = raw[y * size], bytearray(3) + raw[y * size + 1 : (y + 1) * size]
        if kind == 2 and not any(row):
            row = above
        elif kind:
            for i in range(3, len(row)):
                row[i] = (row[i] + unfilter(kind, row[i - 3], above[i], above[i - 3])) % 256
        rows.append(list(zip(row[3::3], row[4::3], row[5::3], strict=True)))
        above = row
    return [list(row) for row in rows]


def get_labels(name: str) -> list[str]:
    texts = ElementTree.fromstring(Path(name).read_bytes()).iter("{http://www.w3.org/2000/svg}text")
    return [each.text or "" for each in texts]


class Curves(CommandTest):
    def setUp(self) -> None:
        super().setUp()
        put("decay.model", "param k = 1, a = 1\nstate y = a\ny' = -k*y\n")

    def test_the_plot_has_axes_and_a_legend(self) -> None:
        done = self.stria("ode decay.model --to 100 --set k=1,2 --plot p.svg --log-time")
        self.assertIn(b"Wrote p.svg\n", done.stdout)
        wanted = {"time", "y", "1e2", "decay.model: 2 of 2 systems", "k = 1", "k = 2"}
        self.assertLessEqual(wanted, set(get_labels("p.svg")))

    def test_each_system_is_named_by_what_sets_it_apart(self) -> None:
        self.stria(
            "ode decay.model --to 1 --sweep k=1,1.00001 --sweep y=2,3 --set a=5 --plot p.svg"
        )
        wanted = [f"k = {k}, y = {y}" for k in (1, 1.00001) for y in (2, 3)]
        self.assertEqual([label for label in get_labels("p.svg") if "=" in label], wanted)

    def test_each_system_has_its_own_colour(self) -> None:
        self.stria("ode decay.model --to 1 --set k=0 --set a=0.11,0.52,0.93 --plot p.png")
        down = [row[300] for row in get_png("p.png")]
        self.assertLessEqual({(0, 114, 178), (213, 94, 0), (0, 158, 115)}, set(down))
        self.assertLess(down.index((0, 158, 115)), down.index((0, 114, 178)))

    def test_states_of_very_different_size_get_their_own_axes(self) -> None:
        put("m.model", "state a = 1, b = 1e-6, c = 2\na' = -a\nb' = -b\nc' = -c\n")
        self.stria("ode m.model --to 3 --plot p.svg")
        self.assertEqual(get_labels("p.svg").count("time"), 2)
        self.assertLessEqual({"a, c", "b", "2", "1e-06"}, set(get_labels("p.svg")))
        self.stria("ode m.model --to 3 --plot p.svg --log-states")
        self.assertIn("a, b, c", get_labels("p.svg"))

    def test_ticks_too_long_to_write_count_from_a_round_value(self) -> None:
        put("creep.model", "state y = 1\ny' = 5e-9\n")
        self.stria("ode creep.model --to 1 --plot p.svg")
        self.assertLessEqual({"1 +", "1e-09", "5e-09"}, set(get_labels("p.svg")))

    def test_a_name_stays_text_whatever_its_bytes(self) -> None:
        for name, shown in [
            (b"<a&'\"]]>\xce\xa9", "<a&'\"]]>\u03a9"),
            (b"caf\xe9\x01\xef\xbf\xbf\xed\xa0\x80", "caf\ufffd " + "\ufffd" * 4),
            (b"x" * 127 + "\u00e9".encode(), "x" * 127 + "\ufffd"),
        ]:
            Path(os.fsdecode(name)).write_bytes(Path("decay.model").read_bytes())
            for picture in ("p.png", "p.svg"):
                self.stria(f"ode {os.fsdecode(name)} --to 1 --plot {picture}")
            self.assertIn(shown, get_labels("p.svg"))

    def test_a_plot_that_cannot_be_written_is_refused_before_the_run(self) -> None:
        Path("folder.svg").mkdir()
        for name, words in [
            ("p.pdf", "must end in .png or .svg"),
            ("nowhere/p.png", "cannot create"),
            ("folder.svg", "regular file"),
        ]:
            self.fails(f"ode decay.model --to 1 -o Y.npy --plot {name}", 2, words)

    def test_only_a_plot_needs_cairo(self) -> None:
        put("libcairo.so.2", "not a library")
        words = [STRIA, "ode", "decay.model", "--to", "1"]
        broken = os.environ | {"LD_LIBRARY_PATH": str(Path.cwd())}
        subprocess.run(words, env=broken, capture_output=True, check=True)
        done = subprocess.run([*words, "--plot", "p.png"], env=broken, capture_output=True)
        self.assertEqual(done.returncode, 2)
        self.assertIn(b"--plot needs the library Cairo", done.stderr)


class Fields(CommandTest):
    def test_the_plot_has_x_to_the_right_y_upwards_and_a_grey_mask(self) -> None:
        put(
            "box.model",
            "grid x = [0, 6], y = [0, 2], z = [0, 2]\nmask x > 3 || z > 1\n"
            "state u = y > 1 ? (x > 3 && z > 1) : 0.5\nnext(u) = u\n",
        )
        line = "cells box.model --cells 2 --step 1 --to 1 --plot p.png --slice y=1.5"
        self.stria(line)
        rows = get_png("p.png")
        corners = [rows[y][x] for y in (120, 220) for x in (200, 700)]
        self.assertEqual(corners, [DARKEST, BRIGHTEST, GREY, DARKEST])
        self.stria(line.replace(".png", ".svg"))
        self.assertLessEqual({"t = 1, y = 1.5", "u", "x", "z"}, set(get_labels("p.svg")))
        self.fails(line.replace("y=1.5", "y=3"), 2, "outside the grid")
        self.fails(f"{line} --show q", 2, 'no state "q"')

    def test_a_plot_keeps_greek_names_and_cuts_no_label(self) -> None:
        name = "\u03a9\u03b8"
        put("m.model", f"grid x = [0, 1]\nstate {name} = 1 + 5e-9*x\n{name}' = 0\n")
        for picture in ("p.png", "p.svg"):
            self.stria(f"cells m.model --cells 9 --step 1 --to 1 --plot {picture}")
        self.assertIn(name, get_labels("p.svg"))
        self.assertEqual({dot for row in get_png("p.png") for dot in row[:9]}, {WHITE})
