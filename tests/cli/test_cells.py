"""stria cells."""

import math
import signal
import struct
import subprocess
import time
import unittest
import zipfile
from pathlib import Path

from command import LIBRARIES, STRIA, CommandTest, get_npy, npy_header, parse_json, put, put_npy

MODELS = Path(__file__).resolve().parents[2] / "examples" / "models" / "cells"
needs_libzip = unittest.skipUnless("LIBZIP" in LIBRARIES, "this build has no libzip")


class CellsTest(CommandTest):
    """Each step of shift.model moves u one cell along x, round a ring, and adds k to v."""

    def setUp(self) -> None:
        super().setUp()
        put(
            "shift.model",
            "grid x = [0, 3], y = [0, 2]\nperiodic x\nparam k = 1\nstate u = x, v = 0\n"
            "next(u) = u[x-1]\nnext(v) = v + k\n",
        )
        put("net.model", "network\nstate u = cell + 1\nnext(u) = sum(weight*u[j])\n")
        self.shift = "cells shift.model --step 1"

    def test_fields_keep_their_places_in_any_format_and_order(self) -> None:
        put("u.csv", "1,2\n3,4\n5,6\n")
        by_columns = struct.pack("<6f", 10, 30, 50, 20, 40, 60)
        Path("k.npy").write_bytes(npy_header("<f4", (3, 2), by_columns=True) + by_columns)
        found = self.report(f"{self.shift} --to 1 --set u=u.csv --set k=k.npy -o Y.npy")
        self.assertEqual((found["shape"], found["steps"], found["time"]), ([3, 2], 1, 1))
        self.assertEqual((found["states"], found["failed"]), (["u", "v"], None))
        self.assertGreater(found["bytes_per_second"], found["cells_per_second"])
        wanted = [5, 10, 6, 20, 1, 30, 2, 40, 3, 50, 4, 60]
        self.assertEqual(get_npy("Y.npy"), ("<f8", (3, 2, 2), wanted))
        self.prints(f"{self.shift} --to 1 --set u=u.csv --keep u -o -", "5\n6\n1\n2\n3\n4\n")
        self.stria(f"{self.shift} --steps 1 --cells 3x2 --set k=1:6:6 --keep v -o V.npy")
        self.assertEqual(get_npy("V.npy"), ("<f8", (3, 2, 1), [1, 2, 3, 4, 5, 6]))
        self.stria(f"{self.shift} --steps 1 --set u=V.npy --keep u -o Y.npy")
        self.assertEqual(get_npy("Y.npy"), ("<f8", (3, 2, 1), [5, 6, 1, 2, 3, 4]))

    def test_the_summary_gives_the_speed_and_the_states(self) -> None:
        text = self.stria(f"{self.shift} --to 4 --cells 3x2").stdout.decode()
        for words in ("4 steps of 3 x 2 cells", "cells a second", "GB/s", "from 0.5 to 2.5"):
            self.assertIn(words, text)
        done = self.stria(f"{self.shift} --to 1 --cells 2 -o Y.npy")
        self.assertIn(b"Wrote Y.npy\n", done.stdout)
        self.assertIn(b"from 0.75 to 2.25", done.stdout)

    def test_without_a_step_the_steps_are_chosen_and_sampled(self) -> None:
        put("decay.model", "network\nstate u = 1\nu' = -u\n")
        line = "cells decay.model --cells 1 --to 2 --trajectory T.npy -o Y.npy"
        found = self.report(f"{line} --times 0,0.5,0.5,1.25")
        self.assertEqual((found["step"], found["time"], found["snapshots"]), (None, 2, 4))
        self.assertEqual(get_npy("T.npy")[2][::2], [0, 0.5, 0.5, 1.25])
        end = get_npy("Y.npy")[2]
        for flags in ("--times 0:2:9", "--every 1"):
            found = self.report(f"{line} {flags}")
            _, shape, values = get_npy("T.npy")
            self.assertEqual((shape[0], values[-2:]), (found["snapshots"], [2, *end]))
            for at, u in zip(values[::2], values[1::2], strict=True):
                self.assertAlmostEqual(u, math.exp(-at), delta=1e-6)
        self.fails(f"{line} --times 1,3", 2, "--times must rise")
        self.fails(f"{line} --times 1 --step 0.1", 2, "use --every")
        self.fails("cells shift.model --cells 3 --to 1", 2, "update rules needs a given step")

    @needs_libzip
    def test_a_step_with_no_right_digit_is_reported_with_its_results(self) -> None:
        put("spring.model", "network\nstate x = 1, v = 0\nx' = v\nv' = -x\n")
        line = "cells spring.model --cells 1 --method imex1 --to 50 -o Y.npy"
        self.stria(f"{line} --step 0.1 --unchecked")
        wanted = get_npy("Y.npy")
        for flags in ("", "--save S.npz --save-every 7"):
            found = self.report(f"{line} --step 0.1 {flags}", 1)
            self.assertEqual((found["outcome"], found["time"]), ("step_too_long", 50))
            self.assertEqual(get_npy("Y.npy"), wanted)
            self.assertIn(f"Try a step of {found['suggested_step']:g}", found["message"])
        self.stria(f"{line} --step {found['suggested_step']}")

    @needs_libzip
    def test_adaptive_steps_resume_exactly_from_any_time(self) -> None:
        line = f"cells {MODELS / 'brusselator.model'} --save S.npz"
        self.stria(f"{line} --cells 5x4 --to 2")
        whole = Path("S.npz").read_bytes()
        self.stria(f"{line} --cells 5x4 --to 0.7 --save-every 5")
        self.assertEqual(self.report(f"{line} --load S.npz --steps 3")["steps"], 3)
        self.stria(f"{line} --load S.npz --to 1.5")
        self.stria(f"{line} --load S.npz --to 2 --save-every 9")
        self.assertEqual(Path("S.npz").read_bytes(), whole)
        self.assertEqual(self.report(f"{line} --load S.npz --to 3 --step 0.01")["steps"], 100)

    def test_a_snapshot_has_the_time_and_then_the_states_of_each_cell(self) -> None:
        found = self.report(
            f"{self.shift} --to 5 --cells 3x1 --single --every 2 --trajectory T.npy"
        )
        self.assertEqual((found["snapshots"], found["states"]), (3, ["u", "v"]))
        kind, shape, values = get_npy("T.npy")
        self.assertEqual((kind, shape), ("<f4", (3, 3, 1, 3)))
        self.assertEqual(values[::3], [0, 0, 0, 2, 2, 2, 4, 4, 4])
        self.assertEqual(values[1::3], [0.5, 1.5, 2.5, 1.5, 2.5, 0.5, 2.5, 0.5, 1.5])
        self.assertEqual(values[2::9], [0, 2, 4])
        self.prints(
            f"{self.shift} --from 7 --to 7.5 --cells 2x1 --every 1 --keep u --trajectory -",
            "0 7 0.75\n1 7 2.25\n0 7.5 2.25\n1 7.5 0.75\n",
        )

    def test_a_trajectory_of_one_state_keeps_every_axis_and_reads_back(self) -> None:
        put("cube.model", "grid x = [0, 40], y = [0, 1], z = [0, 1]\nstate u = x; next(u) = u+1")
        self.stria("cells cube.model --cells 40x30x31 --step 2 --to 2 --every 1 --trajectory T.npy")
        self.assertEqual(self.report("info T.npy")["shape"], [2, 40, 30, 31, 2])
        self.stria("convert T.npy -o U.npy")
        values = get_npy("U.npy")[2]
        self.assertEqual(values[::2], [0] * 37200 + [2] * 37200)
        self.assertEqual(values[1::2], [i // 930 + u for u in (0.5, 1.5) for i in range(37200)])

    def test_a_large_sparse_network_is_never_dense(self) -> None:
        put("w.mtx", "%%MatrixMarket matrix coordinate real general\n100000 100000 1\n1 100000 2\n")
        self.stria("cells net.model --weights w.mtx --step 1 --to 1 -o Y.npy --memory 64M")
        _, shape, values = get_npy("Y.npy")
        self.assertEqual((shape, values[0], sum(values)), ((100000, 1), 200000, 200000))

    def test_a_failed_cell_is_named_and_the_last_good_state_is_written(self) -> None:
        put(
            "pole.model",
            "grid x = [0, 4]\nstate u = x\nnext(u) = u + 1/(4.5 - u) - 1/(4.5 - u) + 1\n",
        )
        line = "cells pole.model --cells 4 --step 1 --to 3 -o Y.npy --every 1 --trajectory T.npy"
        found = self.report(line, 1)
        self.assertEqual((found["status"], found["outcome"]), ("unfinished", "non_finite"))
        where = {"cell": 3, "state": "u", "index": [3], "position": [3.5]}
        self.assertEqual(found["failed"], where)
        self.assertEqual((found["time"], found["snapshots"]), (1, 2))
        self.assertIn("3.5", found["message"])
        self.assertEqual(get_npy("Y.npy")[2], [1.5, 2.5, 3.5, 4.5])
        self.assertEqual([math.isnan(x) for x in get_npy("T.npy")[2]], [False] * 16 + [True] * 16)

    @needs_libzip
    def test_a_resumed_run_has_the_bits_of_an_unbroken_one(self) -> None:
        put("w.csv", "0,1,0\n0,0,1\n2,0,0\n")
        for model, flags, again in [
            ("columns", "--seed 9 --set sigma=1,2,3 --from 0.7", "--weights w.csv"),
            ("waves10", "--cells 12x11 --single", ""),
            ("nbody", "--cells 9 --method verlet", ""),
            ("brusselator", "--cells 5x4 --method adi2", ""),
        ]:
            put("m.model", (MODELS / f"{model}.model").read_text(encoding="utf-8"))
            line = f"cells m.model {again}"
            self.stria(f"{line} {flags} --step 0.003 --steps 20 --save whole.npz")
            self.stria(f"{line} {flags} --step 0.003 --steps 7 --save S.npz --save-every 3")
            found = self.report(f"{line} --steps 13 --load S.npz --save S.npz --save-every 5")
            self.assertEqual(found["steps"], 13)
            self.assertEqual(Path("S.npz").read_bytes(), Path("whole.npz").read_bytes(), model)

    @needs_libzip
    def test_ctrl_c_saves_the_state_and_nothing_else(self) -> None:
        line = f"{self.shift} --cells 3x2 --to 1e13 --save S.npz --save-every 1000 -o Y.npy --json"
        with subprocess.Popen([STRIA, *line.split()], stdout=-1, stderr=-1) as process:
            while process.poll() is None and not Path("S.npz").exists():
                time.sleep(0.01)
            process.send_signal(signal.SIGINT)
            output, errors = process.communicate(timeout=100)
        self.assertEqual(process.returncode, -signal.SIGINT)
        self.assertIn(b"is in S.npz", errors)
        self.assertFalse(Path("Y.npy").exists())
        self.stria("cells shift.model --load S.npz --steps 1 --keep v -o Y.npy")
        self.assertEqual(get_npy("Y.npy")[2], [parse_json(output)["time"] + 1] * 6)

    @needs_libzip
    def test_a_run_that_fails_at_once_leaves_the_saved_state(self) -> None:
        put("nan.csv", "1,2\n3,nan\n5,6\n")
        self.stria(f"{self.shift} --cells 3x2 --to 2 --save S.npz")
        good = Path("S.npz").read_bytes()
        found = self.report("cells shift.model --load S.npz --save S.npz --to 3 --set v=nan.csv", 1)
        self.assertEqual((found["saved"], found["failed"]["index"]), (None, [1, 1]))
        self.assertEqual(Path("S.npz").read_bytes(), good)

    @needs_libzip
    def test_a_state_that_does_not_belong_is_refused(self) -> None:
        self.stria(f"{self.shift} --cells 3x2 --to 2 --save S.npz")
        for member, end, file in [
            ("stria_cells_version.npy", struct.pack("<q", 3), "later.npz"),
            ("method.npy", b"magic", "novel.npz"),
        ]:
            with zipfile.ZipFile("S.npz") as old, zipfile.ZipFile(file, "w") as new:
                for name in old.namelist():
                    data = old.read(name)
                    new.writestr(name, data[: -len(end)] + end if name == member else data)
        self.fails("cells shift.model --load novel.npz --to 3", 2, 'the method "magic"')
        put("other.model", Path("shift.model").read_text(encoding="utf-8") + "periodic y\n")
        self.fails("cells other.model --load S.npz --to 3", 2, "another model")
        self.fails("cells shift.model --load S.npz --to 3 --cells 4", 2, "it has 3 x 2 cells")
        self.fails("cells shift.model --load S.npz --to 1", 2, "before t = 2")
        self.fails("cells shift.model --load later.npz --to 3", 2, "version 3")
        self.fails("cells shift.model --load A.csv --to 3", 2, "not a saved state")

    @needs_libzip
    def test_a_resumed_network_must_have_its_weights_in_any_form(self) -> None:
        banner = "%%MatrixMarket matrix coordinate real general\n2 2 3\n"
        put("w.csv", "0.1,2\n0,3\n")
        put("same.mtx", f"{banner}2 2 3\n1 2 2\n1 1 0.1\n")
        put("near.mtx", f"{banner}2 2 3\n1 2 2\n1 1 0.100001\n")
        put("turned.csv", "0.1,0\n2,3\n")
        self.stria("cells net.model --weights w.csv --step 1 --steps 1 --save S.npz")
        line = "cells net.model --load S.npz --steps 1 --weights"
        for same in ("w.csv", "same.mtx", "w.csv --single", "same.mtx --single"):
            self.stria(f"{line} {same}")
        for other in ("near.mtx", "turned.csv"):
            self.fails(f"{line} {other} --save S.npz", 2, f"if {other} is meant, add --new-weights")
        self.prints(f"{line} A.csv --new-weights --save S.npz -o -", "28.4\n6\n")
        self.stria(f"{line} A.csv")
        self.fails(f"{line} w.csv", 2, "other weights")

    def test_mistakes_are_named_before_the_first_step(self) -> None:
        put_npy("u.npy", "<f8", (2, 3), range(6))
        put("far.mtx", "%%MatrixMarket matrix coordinate real general\n2 2 1\n1 3 1\n")
        put("nan.csv", "0,nan\n1,1\n")
        put("hole.csv", "0,1,0\n,0,2\n0,3,0\n")
        put("void.model", "grid x = [0, 1]\nmask x > 1\nstate u = 1\nu' = 1\n")
        put("decay.model", "state y = 1\ny' = -y\n")
        for flags, words in [
            ("shift.model", "--cells is missing"),
            ("shift.model --cells 2x2x2", "along 2 axes"),
            ("shift.model --cells 3x2 --set u=u.npy", "u.npy is 2 x 3, but there are 3 x 2 cells"),
            ("shift.model --cells 3x2 --set k=1,2", "2 values"),
            ("shift.model --cells 3 --single --set k=1e300", "--set k: values has 1e+300"),
            ("shift.model --cells 3 --weights A.csv", "no sum()"),
            ("shift.model --cells 3 --method leap", "one of rules euler"),
            ("shift.model --cells 3 --seed -1", "whole number"),
            ("shift.model --cells 3 --every 2", "need each other"),
            ("shift.model --set u=u.npy --every 1 --trajectory u.npy", "would overwrite"),
            ("shift.model --cells 3 --every 1 --trajectory ./Y.npy", "a file of their own"),
            ("net.model --cells 2", "--weights FILE is missing"),
            ("net.model --weights far.mtx", "line 3: column 3 is outside 1 to 2"),
            ("net.model --weights A.csv --cells 3", "the weights of 3 nodes are 3 x 3"),
            ("net.model --weights hole.csv", "line 2, column 1"),
            ("net.model --weights b.csv", "is square"),
            ("net.model --weights nan.csv", "nan.csv"),
            ("net.model --weights A.csv --new-weights", "needs --load"),
            ("void.model --cells 3", "none of the 3 cells is inside"),
            ("decay.model --cells 3", "run it with stria ode"),
        ]:
            self.fails(f"cells {flags} --step 1 --to 1 -o Y.npy", 2, words)
        self.fails("ode shift.model --to 1", 2, "run it with stria cells")
