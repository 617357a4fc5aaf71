"""stria solve and stria inverse on a three-dimensional A."""

import math
import random
import struct
from pathlib import Path

from command import CommandTest, get_npy, put_npy

GOOD: list[float] = [4, 2, 0, 1]


class Batches(CommandTest):
    def test_x_has_the_shape_of_b(self) -> None:
        put_npy("A.npy", "<f8", (2, 2, 2), [*GOOD, 0, 2, -4, 0])
        cases: list[tuple[int, ...]] = [(2, 2), (2, 2, 1)]
        for shape in cases:
            put_npy("b.npy", "<f4", shape, [8, 2, 1, -4])
            self.assertEqual(self.stria("solve A.npy b.npy -o x.npy").stdout.count(b"\n"), 1)
            self.assertEqual(get_npy("x.npy"), ("<f8", shape, [1, 2, 1, 0.5]))
        found = self.report("solve A.npy b.npy --dry-run")
        self.assertEqual((found["dry_run"], found["plan"]), (True, {"systems_at_once": 2}))
        self.prints("solve A.npy b.npy", "1\n2\n1\n0.5\n")
        found = self.report("solve A.npy b.npy --transpose")
        self.assertEqual(found["x"], [[[2], [-2]], [[-2], [-0.25]]])
        self.assertEqual((found["count"], found["failures"], found["n"]), (2, 0, 2))
        self.assertAlmostEqual(found["rcond"], 1 / 6)

    def test_a_raw_b_has_as_many_columns_as_it_holds(self) -> None:
        Path("A.bin").write_bytes(struct.pack("8d", *GOOD, 0, 2, -4, 0))
        Path("b.bin").write_bytes(struct.pack("4d", 8, 2, 1, -4))
        self.prints("solve A.bin b.bin --shape 2x2x2 --order row", "1\n2\n1\n0.5\n")

    def test_json_has_a_list_for_each_empty_item(self) -> None:
        put_npy("A.npy", "<f8", (2, 0, 0), [])
        self.assertEqual(self.report("inverse A.npy")["x"], [[], []])
        for shape in [(2, 0), (2, 0, 3)]:
            put_npy("b.npy", "<f8", shape, [])
            self.assertEqual(self.report("solve A.npy b.npy")["x"], [[], []])
        put_npy("A.npy", "<f8", (100_000, 0, 0), [])
        self.assertNotIn("x", self.report("inverse A.npy"))

    def test_each_item_is_inverted(self) -> None:
        put_npy("A.npy", "<f4", (3, 2, 2), [*GOOD, 0, 2, -4, 0, 1, 2, 2, 4])
        found = self.report("inverse A.npy -o X.npy", 1)
        self.assertEqual(found["failed"], [{"index": 2, "status": "singular", "zero_pivot": 2}])
        kind, shape, x = get_npy("X.npy")
        self.assertEqual((kind, shape), ("<f4", (3, 2, 2)))
        self.assertEqual(x[:8], [0.25, -0.5, 0, 1, 0, -0.25, 0.5, 0])
        self.assertTrue(all(map(math.isnan, x[8:])))

    def test_a_complex_b_gives_a_complex_answer(self) -> None:
        put_npy("A.npy", "<f4", (1, 2, 2), GOOD)
        put_npy("b.npy", "<c8", (1, 2), [8, 4, 2, 0])
        self.stria("solve A.npy b.npy -o x.npy")
        self.assertEqual(get_npy("x.npy"), ("<c8", (1, 2), [1, 1, 2, 0]))

    def test_failed_items_are_nan_and_are_named_in_one_line(self) -> None:
        bad: list[float] = [1, 2, 2, 4, math.nan, 0, 0, 1, 1, 1, 1, 1 + 2**-52]
        put_npy("A.npy", "<f8", (5, 2, 2), GOOD + bad + GOOD)
        put_npy("b.npy", "<f8", (5, 2), [8, 2] * 5)
        done = self.stria("solve A.npy b.npy -o x.npy", 1)
        self.assertEqual((done.stdout + done.stderr).count(b"\n"), 1)
        self.assertIn(b"warning: A.npy: 3 of 5 systems failed", done.stderr)
        self.assertIn(b"1 (singular), 2 (non_finite), 3 (ill_conditioned)", done.stderr)
        x = get_npy("x.npy")[2]
        self.assertEqual(x[:2] + x[8:], [1, 2, 1, 2])
        self.assertTrue(all(map(math.isnan, x[2:8])))
        found = self.report("solve A.npy b.npy -o x.npy", 1)
        self.assertEqual(found["failed"][0], {"index": 1, "status": "singular", "zero_pivot": 2})
        self.assertEqual(
            found["failed"][1], {"index": 2, "status": "non_finite", "zero_pivot": None}
        )

    def test_an_item_that_is_only_badly_scaled_is_good(self) -> None:
        put_npy("A.npy", "<f8", (1, 2, 2), [2**-100, 0, 0, 1])
        put_npy("b.npy", "<f8", (1, 2), [2**-100, 2])
        self.assertEqual(self.report("solve A.npy b.npy")["x"], [[1, 2]])

    def test_a_pivot_that_vanishes_by_scale_alone_is_no_failure(self) -> None:
        put_npy("A.npy", "<f8", (1, 3, 3), [1, 2**70, 2**70, 1, 1, 0, 1, 0, 1])
        put_npy("b.npy", "<f8", (1, 3), [5 * 2**70, 3, 4])
        found = self.report("solve A.npy b.npy")["x"][0]
        for got, wanted in zip(found, [1, 2, 3], strict=True):
            self.assertAlmostEqual(got, wanted, places=12)

    def test_a_batch_larger_than_the_memory_goes_in_pieces(self) -> None:
        draw = random.Random(1)
        count = 9000
        a = [draw.uniform(-1, 1) for _ in range(9 * count)]
        a[-9:] = [0] * 9
        put_npy("A.npy", "<f8", (count, 3, 3), a)
        put_npy("b.npy", "<f8", (count, 3, 2), [draw.uniform(-1, 1) for _ in range(6 * count)])
        self.stria("solve A.npy b.npy -o whole.npy --device cpu", 1)
        found = self.report("solve A.npy b.npy -o x.npy --device cpu --memory 256K", 1)
        self.assertEqual([item["index"] for item in found["failed"]], [count - 1])
        self.assertEqual(get_npy("x.npy")[2][:-6], get_npy("whole.npy")[2][:-6])

    def test_no_structure_or_precision_is_ignored_in_silence(self) -> None:
        put_npy("A.npy", "<f8", (1, 2, 2), [4, 2, 9, 1])
        for structure in ("upper", "lower", "definite"):
            self.fails(f"inverse A.npy --structure {structure}", 2, "leave out --structure")
        found = self.report("inverse A.npy --structure general --precision mixed")
        self.assertIn("full precision", found["notes"][0])

    def test_shapes_that_do_not_fit_are_refused(self) -> None:
        put_npy("A.npy", "<f8", (3, 2, 2), GOOD * 3)
        put_npy("b.npy", "<f8", (2, 3), range(6))
        put_npy("B.npy", "<f8", (3, 2, 1), range(6))
        self.fails("solve A.npy b.npy -o x.npy", 2, "must be 3 x 2 or 3 x 2 x k")
        self.fails("solve B.npy b.npy -o x.npy", 2, "must be square")
        self.fails("solve A.npy B.npy -o x.csv", 2, "cannot hold 3 axes")
