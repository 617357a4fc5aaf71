"""Recording results and making tables of them. The figures here are made up."""

import json
import tempfile
import unittest
from pathlib import Path

from records import current, read_results, record
from tables import fill_page


class Publishing(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def add(self, machine: str, case: str, commit: str = "abcdef0", **members: object) -> None:
        line = {"seconds": 1, "baseline": "gesv (Lib 2.1)", "baseline_seconds": 3, "correct": True}
        output = self.folder / "output"
        output.write_text("a note\n" + json.dumps({"case": case, **line, **members}))
        record(self.folder, machine, commit, output)

    def page(self, *markers: str) -> str:
        results = current(read_results(self.folder))
        empty = "".join(f"<!-- {each} -->\n<!-- end of results -->\n" for each in markers)
        page = fill_page(empty, results)
        self.assertEqual(fill_page(page, results), page)
        return page

    def test_a_table_names_its_hardware_commit_and_versions(self) -> None:
        self.add("h200", "default/gpu/d/64")
        self.add("h200", "default/cpu/d/64", "1234567")
        page = self.page("results: default*")
        self.assertIn("on an NVIDIA H200, at commit `abcdef0`, against Lib 2.1:", page)
        self.assertIn("on the H200's host (16 cores), at commit `1234567`", page)
        self.assertIn("| `default/gpu/d/64` | 1.00 s | gesv | 3.00 s | 3.00 |", page)

    def test_a_case_stands_once_with_its_current_result(self) -> None:
        self.add("h100", "lu/gpu/d/64", seconds=6)
        self.add("h200", "lu/gpu/d/64", seconds=5)
        self.add("h200", "lu/gpu/d/64", seconds=2)
        page = self.page("results: lu/*", "results: */gpu/*", "other results")
        self.assertEqual(page.count("lu/gpu/d/64"), 1)
        self.assertIn("| `lu/gpu/d/64` (unchecked) | 2.00 s |", page)
        self.assertNotIn("Other cases", page)

    def test_a_case_that_no_marker_names_is_still_shown(self) -> None:
        self.add("h200", "new/gpu/d/64")
        self.assertIn("`new/gpu/d/64`", self.page("results: lu/*", "other results"))

    def test_a_failed_case_has_no_ratio(self) -> None:
        self.add("h200", "default/gpu/d/1024", correct=False)
        self.add("h200", "default/gpu/d/16384", correct=False, seconds=None)
        self.assertEqual(self.page("headline results").count("| 3.00 s | **failed** |"), 2)

    def test_default_calls_lead_the_headlines(self) -> None:
        self.add("h200", "lu/gpu/d/16384")
        self.add("h200", "default/gpu/d/16384")
        page = self.page("headline results")
        self.assertLess(page.index("Solve, n = 16,384 |"), page.index("16,384 (unchecked)"))
        self.assertEqual(page.count("| 3.00 | an NVIDIA H200 |"), 2)

    def test_a_result_must_name_its_commit(self) -> None:
        (self.folder / "h200.jsonl").write_text('{"case": "lu/gpu/d/64", "baseline_seconds": 1}')
        with self.assertRaisesRegex(ValueError, "names no commit"):
            read_results(self.folder)


if __name__ == "__main__":
    unittest.main()
