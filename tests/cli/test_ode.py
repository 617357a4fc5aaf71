"""stria ode."""

import math
from pathlib import Path

from command import CommandTest, get_npy, put, put_npy


class OdeTest(CommandTest):
    """decay.model has the solution y = a exp(-k t)."""

    def setUp(self) -> None:
        super().setUp()
        put("decay.model", "param k = 1, a = 1\nstate y = a\ny' = -k*y\n")

    def assert_close(self, got: list[float], wanted: list[float]) -> None:
        for x, y in zip(got, wanted, strict=True):
            self.assertTrue(math.isclose(x, y, rel_tol=1e-5), (got, wanted))

    def test_a_file_gives_one_value_a_system(self) -> None:
        put_npy("k.npy", "<f8", (3,), [1, 2, 3])
        found = self.report("ode decay.model --to 1 --set k=k.npy --set a=2 -o Y.npy")
        self.assertEqual((found["status"], found["device"], found["systems"]), ("ok", "cpu", 3))
        self.assertEqual(get_npy("Y.npy")[:2], ("<f8", (3, 1)))
        self.assert_close(get_npy("Y.npy")[2], [2 * math.exp(-k) for k in (1, 2, 3)])

    def test_sweeps_take_every_combination(self) -> None:
        self.stria("ode decay.model --to 1 --sweep k=0:1:2 --sweep y=1:100:3:log -o Y.npy")
        wanted = [y * math.exp(-k) for k in (0, 1) for y in (1, 10, 100)]
        self.assert_close(get_npy("Y.npy")[2], wanted)

    def test_samples_are_written_with_their_times(self) -> None:
        self.stria("ode decay.model --to 2 --set k=1,2 --times 0,1.5 --trajectory T.npy")
        self.assertEqual(get_npy("T.npy")[1], (2, 2, 2))
        self.assert_close(get_npy("T.npy")[2], [0, 1, 0, 1, 1.5, math.exp(-1.5), 1.5, math.exp(-3)])
        self.prints(
            "ode decay.model --to 1 --method euler --step 1/2 --every 2 --set a=4,8 --trajectory -",
            "0 0 4\n1 0 8\n0 1 1\n1 1 2\n",
        )

    def test_a_failed_system_is_one_line_and_the_rest_are_written(self) -> None:
        put("pole.model", "state y = 1\ny' = y^2\n")
        done = self.stria("ode pole.model --to 2 --set y=-1,1 -o Y.npy --outcomes O.npy", 1)
        self.assertEqual(done.stderr.count(b"\n"), 1)
        self.assertIn(b"1 of 2 systems did not reach t = 2", done.stderr)
        self.assert_close(get_npy("Y.npy")[2][:1], [-1 / 3])
        self.assert_close(get_npy("O.npy")[2][:4], [0, 5, 2, 1])

    def test_no_output_replaces_an_input(self) -> None:
        put("t.csv", "0\n1\n")
        Path("t.svg").symlink_to("t.csv")
        for reads in ("--set k=t.csv", "--sweep=k=./t.csv", "--times t.csv --trajectory T.npy"):
            for writes in ("-o t.csv", "--outcomes t.csv", "--plot t.svg"):
                self.fails(f"ode decay.model --to 1 {reads} {writes}", 2, "would overwrite")
        self.fails("ode decay.model --to 1 --times t.csv --trajectory t.csv", 2, "would overwrite")
        self.assertEqual(Path("t.csv").read_text(), "0\n1\n")

    def test_a_table_is_read_and_named_expressions_are_kept(self) -> None:
        put("tank.model", "param k = 1\ntable rain\nstate y = 0\nflow = k*rain(t)\ny' = flow\n")
        put("rain.csv", "hour,mm\n0,0\n1,4\n3,0\n")
        run = "ode tank.model --table rain=rain.csv --to 2 --set k=1,2 --keep flow,y"
        found = self.report(f"{run} -o Y.npy --times 0.5 --trajectory T.npy")
        self.assertEqual(found["states"], ["flow", "y"])
        self.assert_close(get_npy("Y.npy")[2], [2, 5, 4, 10])
        self.assert_close(get_npy("T.npy")[2], [0.5, 2, 0.5, 0.5, 4, 1])
        self.stria(f"{run} --plot p.svg --show flow")
        self.fails("ode tank.model --to 1", 2, "the table 'rain' has no values")
        self.fails(f"{run} -o rain.csv", 2, "rain.csv")
        self.fails("ode tank.model --to 1 --table snow=rain.csv", 2, 'no table "snow"')
        put("rain.csv", "0,0\n2,4\n1,0\n")
        self.fails(run, 2, "row 3 of the table 'rain' lies before")

    def test_mistakes_are_named_before_any_file_is_written(self) -> None:
        put("bad.model", "state y = 1\ny' = -k*y\n")
        self.fails("ode bad.model --to 1 -o Y.npy", 2, "bad.model:2:7: unknown name 'k'")
        for flags, words in [
            ("", "--to is missing"),
            ("--to soon", "takes a finite number"),
            ("--to -1", "time runs forward"),
            ("--to 1 --set q=1", 'no parameter or state "q"'),
            ("--to 1 --set k=1,2 --set a=1,2,3", "an earlier one has 2"),
            ("--to 1 --set k=A.csv", "not one row or one column"),
            ("--to 1 --single --sweep k=1,1e39", "1e+39, which is too large for float"),
            ("--to 1 --method euler", "give it a fixed step"),
            ("--to 1 --atol z=1", "no such state"),
            ("--to 1 --times 0,2 --trajectory T.npy", "the run ends at 1"),
            ("--to 1 --outcomes ./Y.npy", "--output and --outcomes each need a file of their own"),
        ]:
            self.fails(f"ode decay.model -o Y.npy {flags}", 2, words)
