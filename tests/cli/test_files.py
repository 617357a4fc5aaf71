"""stria convert and stria info."""

import unittest
from pathlib import Path

from command import FIXTURES, LIBRARIES, CommandTest, get_npy, put, put_npy


class Convert(CommandTest):
    def test_a_tiny_budget_changes_nothing(self) -> None:
        parts = [k / 7 for k in range(2 * 9 * 5)]
        put_npy("start.npy", "<c16", (9, 5), parts)
        names = ["start.npy", "a.mtx", "a.csv", "b.mtx"]
        names += ["a.h5"] * ("HDF5" in LIBRARIES) + ["a.mtx.gz"] * ("ZLIB" in LIBRARIES)
        for source, target in zip(names, [*names[1:], "end.npy"], strict=True):
            self.stria(f"convert {source} {target} --memory 300 --order row")
        self.assertEqual(get_npy("end.npy"), ("<c16", (9, 5), parts))
        self.fails("convert start.npy c.mtx --memory 100", 3, "one row or column takes 144 bytes")

    def test_four_axes_are_converted_but_not_solved(self) -> None:
        shape, values = (2, 3, 2, 2), [float(k) for k in range(24)]
        put_npy("start.npy", "<f8", shape, values)
        middle = "a.h5" if "HDF5" in LIBRARIES else "a.npy"
        self.stria(f"convert start.npy {middle} --memory 80")
        self.stria(f"convert {middle} a.bin --memory 80")
        self.stria("convert a.bin end.npy --shape 2x3x2x2 --order row")
        self.assertEqual(get_npy("end.npy"), ("<f8", shape, values))
        self.assertEqual(self.report(f"info {middle}")["shape"], list(shape))
        self.fails("convert start.npy a.csv", 2, "cannot hold 4 axes")
        self.fails("solve start.npy b.csv", 2, "2 x 3 x 2 x 2, not a matrix or a batch")
        self.fails("solve A.csv start.npy", 2, "start.npy is 2 x 3 x 2 x 2, but A.csv")
        self.fails("factor start.npy -o F.lu", 2, "2 x 3 x 2 x 2, not a matrix")

    def test_a_fault_late_in_the_input_leaves_no_output(self) -> None:
        put("late.csv", "1.5,2\n" * 100 + "3,x\n")
        self.fails("convert late.csv out.npy --memory 64", 2, "line 101, column 2")

    def test_raw_output_says_its_order(self) -> None:
        self.assertIn(b"column order", self.stria("convert A.csv A.bin --order F").stdout)
        self.prints("convert A.bin - --shape 2,2 --order row", "4 0\n2 1\n")

    def test_what_was_skipped_is_said(self) -> None:
        put("titled.csv", "x,y\n1.5,2\n")
        self.assertIn(
            b"note: titled.csv: skipped line 1", self.stria("convert titled.csv -").stderr
        )
        self.assertIn("skipped line 1", self.report("convert titled.csv -o out.npy")["notes"][0])

    def test_every_format_comes_through_a_pipe(self) -> None:
        wanted = self.stria("convert - -", given=b"1 0 -2 0").stdout
        for library, name, variable in [
            ("ZLIB", "two_members.csv.gz", ""),
            ("LIBZIP", "several.npz", ":A"),
            ("MATIO", "v7.mat", ":A"),
            ("HDF5", "several.h5", ":group/A"),
        ]:
            if library in LIBRARIES:
                done = self.stria(f"convert -{variable} -", given=(FIXTURES / name).read_bytes())
                self.assertEqual((done.stdout[: len(wanted)], done.stderr), (wanted, b""))


class Info(CommandTest):
    def test_a_file_is_described(self) -> None:
        put_npy("batch.npy", "<f4", (2, 1, 3), range(6))
        found = self.report("info batch.npy")
        self.assertEqual([found[key] for key in ("format", "type", "bytes")], ["npy", "float", 24])
        self.assertEqual(found["shape"], [2, 1, 3])
        self.assertIn(b"2 x 2", self.stria("info A.csv").stdout)

    def test_a_fault_behind_the_header_is_found(self) -> None:
        put("a.mtx", "%%MatrixMarket matrix coordinate real general\n9000000 9000000 1\n1 0 1\n")
        self.fails("info a.mtx", 2, "a.mtx: line 3")

    @unittest.skipUnless("HDF5" in LIBRARIES, "this build has no HDF5")
    def test_a_container_is_listed(self) -> None:
        found = self.report("info FIXTURES/several.h5")
        self.assertIn({"name": "Z", "description": "6 x 4 complex128"}, found["variables"])
        self.assertIn(b"group/A", self.stria("info FIXTURES/several.h5").stdout)
        self.fails("inverse FIXTURES/several.h5", 2, "choose a variable")

    def test_the_libraries_print_nothing_of_their_own(self) -> None:
        for name in ("several.h5", "v7.mat", "one.npz"):
            Path(name).write_bytes((FIXTURES / name).read_bytes()[:-20])
            self.assertEqual(self.stria(f"info {name}", 2).stderr.count(b"\n"), 1)

    def test_json_is_valid_whatever_bytes_a_message_quotes(self) -> None:
        Path("a.csv").write_bytes(b'1,2\n3,4\\"\xff\xed\xa0\x80\xc0\x80\xc3\xa9\n')
        self.assertIn('4\\"' + "\ufffd" * 6 + "\u00e9", self.report("info a.csv", 2)["message"])
