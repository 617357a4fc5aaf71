"""stria convert and stria info."""

import mmap
import subprocess
import unittest
from pathlib import Path

from command import FIXTURES, LIBRARIES, STRIA, CommandTest, get_npy, put, put_npy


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
        self.fails("convert start.npy b.bin --order column", 2, "only a matrix")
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


class Ambiguity(CommandTest):
    def test_the_flags_that_a_refusal_names_decide(self) -> None:
        put("a.txt", "1 200,5\n2 500,25\n")
        self.fails("convert a.txt x.npy", 2, "--decimal comma --thousands none (2 columns)")
        self.prints("convert a.txt - --decimal comma --thousands space", "1200.5\n2500.25\n")
        put("a.txt", "id,2019,2020\n7,1.5,2\n8,3,4\n")
        self.prints("convert a.txt - --header yes --labels yes", "1.5 2\n3 4\n")

    def test_points_in_b_after_commas_in_a_need_a_flag(self) -> None:
        put("A.csv", "0,5;0\n0;0,5\n")
        put("b.csv", "1.200\n2.500\n")
        self.fails("solve A.csv b.csv", 2, "--thousands point")
        self.prints("solve A.csv b.csv --decimal comma", "2400\n5000\n")

    def test_b_is_two_columns_or_decimals_only_on_evidence(self) -> None:
        put("b.csv", "8,4\n2,2\n")
        self.prints("solve A.csv b.csv", "1 0\n2 2\n")
        self.stria("factor A.csv -o F.lu")
        self.fails("solve F.lu b.csv", 2, "--decimal comma --thousands none (1 column)")

    def test_the_header_that_pandas_gives_b_shows_in_its_length(self) -> None:
        put("b.csv", "0\n8.0\n2.0\n")
        self.prints("solve A.csv b.csv", "1\n2\n")
        put("A.csv", "0,1\n4,2\n0,1\n")
        self.fails("lstsq A.csv b.csv", 2, "--header yes")


class Change(CommandTest):
    def test_convert_notices_a_write_through_a_memory_map(self) -> None:
        """The output fills its pipe, which holds the command in the middle of the file."""
        put_npy("a.npy", "<f8", (300000,), [0.1234567] * 300000)
        with Path("a.npy").open("r+b") as file, mmap.mmap(file.fileno(), 0) as mapped:
            mapped[128] = 1
            line = [STRIA, "convert", "a.npy", "-"]
            with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as child:
                assert child.stdout and child.stdout.read(1)
                mapped[128] = 2
                self.assertIn(b"a.npy: the file changed", child.communicate(timeout=60)[1])
            self.assertEqual(child.returncode, 2)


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

    @unittest.skipUnless("MATIO" in LIBRARIES, "this build has no matio")
    def test_fields_are_listed_beside_the_only_matrix(self) -> None:
        listing = self.stria("info FIXTURES/struct_v7.mat").stdout
        self.assertIn(b"variable  b", listing)
        self.assertIn(b"P.aux.Z", listing)
        self.assertNotIn(b"P.aux.Z", self.stria("info FIXTURES/struct_v7.mat:P.A").stdout)

    def test_the_libraries_print_nothing_of_their_own(self) -> None:
        for name in ("several.h5", "v7.mat", "one.npz"):
            Path(name).write_bytes((FIXTURES / name).read_bytes()[:-20])
            self.assertEqual(self.stria(f"info {name}", 2).stderr.count(b"\n"), 1)

    def test_json_is_valid_whatever_bytes_a_message_quotes(self) -> None:
        Path("a.csv").write_bytes(b'1,2\n3,4\\"\xff\xed\xa0\x80\xc0\x80\xc3\xa9\n')
        self.assertIn('4\\"' + "\ufffd" * 6 + "\u00e9", self.report("info a.csv", 2)["message"])


class Outputs(CommandTest):
    def test_two_names_of_one_file_are_refused_as_outputs(self) -> None:
        put("m.model", "state y = 1\ny' = -y\n")
        put("x.csv", "1\n")
        Path("y.csv").hardlink_to("x.csv")
        self.fails("ode m.model --to 1 -o x.csv --outcomes y.csv", 2, "a file of their own")

    @unittest.skipUnless("HDF5" in LIBRARIES, "this build has no HDF5")
    def test_two_variables_of_one_file_are_refused_before_the_run(self) -> None:
        put("m.model", "state y = 1\ny' = -y\n")
        self.fails("ode m.model --to 1 -o r.h5:X --outcomes ./r.h5:/g/O", 2, "a file of their own")

    @unittest.skipUnless("HDF5" in LIBRARIES, "this build has no HDF5")
    def test_no_output_replaces_a_file_that_an_input_links_to(self) -> None:
        Path("s.h5").write_bytes((FIXTURES / "sources.h5").read_bytes())
        put("a.csv", "2,0\n0,4\n")
        put("x.txt", "2\n4\n")
        for part in ("part0.h5", "part1.h5", "part.bin"):
            self.report(f"convert x.txt {part}")
        for name, part in (
            ("linked", "part0.h5"),
            ("virtual", "./part0.h5:X"),
            ("nested", "part0.h5"),
            ("numbered", "part1.h5"),
            ("raw", "part.bin"),
        ):
            self.fails(f"solve a.csv s.h5:{name} -o {part}", 2, "would overwrite the input")
            self.fails(f"convert s.h5:{name} {part}", 2, "would overwrite the input")
            self.report(f"convert s.h5:{name} y.txt")
            self.assertEqual(set(Path("y.txt").read_text().split()), {"2", "4"})

    @unittest.skipUnless("HDF5" in LIBRARIES, "this build has no HDF5")
    def test_factors_do_not_replace_a_file_of_variables(self) -> None:
        older = (FIXTURES / "several.h5").read_bytes()
        Path("work.h5").write_bytes(older)
        self.fails("factor A.csv -o work.h5", 2, "its contents would be lost")
        self.fails("factor A.csv -o work.h5 --dry-run", 2, "its contents would be lost")
        self.assertEqual(Path("work.h5").read_bytes(), older)
