"""Runs NumPy's or SciPy's own installed tests with Stria's functions in place of theirs.

usage: upstream.py numpy|scipy|scipy-plain [PYTEST ARGUMENT...]

SciPy's get stria.scipy_linalg, or with scipy-plain the functions of stria itself.
It fails if a test fails that upstream_differences.py does not explain.
"""

import collections
import fnmatch
import importlib
import os
import sys
from dataclasses import dataclass, replace
from pathlib import Path

import pytest
import stria
import stria.scipy_linalg
from upstream_differences import DIFFERENCES


@dataclass(frozen=True)
class Suite:
    project: str
    ours: object  # the module whose functions replace theirs
    functions: str
    tests: dict[str, str]  # for each file, its classes and functions


SUITES = {
    "numpy": Suite(
        "numpy",
        stria,
        "solve inv det slogdet cholesky lstsq",
        {
            "test_linalg.py": "TestSolve TestInv TestDet TestLstsq TestCholesky "
            "test_byteorder_check test_generalized_raise_multiloop test_unsupported_commontype",
            "test_regression.py": "TestRegression::test_lapack_endian "
            "TestRegression::test_lstsq_complex_larger_rhs "
            "TestRegression::test_cholesky_empty_array",
            "../../matrixlib/tests/test_matrix_linalg.py": "TestSolveMatrix TestInvMatrix "
            "TestDetMatrix TestLstsqMatrix",
        },
    ),
    "scipy": Suite(
        "scipy",
        stria.scipy_linalg,
        " ".join(name for name in stria.scipy_linalg.__all__ if name.islower()),
        {
            "test_basic.py": "TestSolve TestSolveTriangular TestInv TestDet TestLstsq "
            "TestOverwrite TestDTypes",
            "test_decomp_lu.py": "TestLUFactor TestLUSolve",
            "test_decomp_cholesky.py": "TestCholesky TestOverwrite TestChoFactor",
            "test_batch.py": "TestBatch::test_solve TestBatch::test_lu_solve "
            "TestBatch::test_cho_solve TestBatch::test_solve_triangular TestBatch::test_lstsq",
        },
    ),
}
SUITES["scipy-plain"] = replace(SUITES["scipy"], ours=stria)


class Tally:
    """A plugin that expects the deliberate differences to fail, and counts the outcomes."""

    def __init__(self, name: str) -> None:
        self.differences = DIFFERENCES[name]
        self.outcomes = collections.Counter[str]()

    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        for item in items:
            name = item.nodeid.partition("::")[2]
            for reason, patterns in self.differences.items():
                if any(fnmatch.fnmatchcase(name, pattern) for pattern in patterns):
                    item.add_marker(pytest.mark.xfail(reason=reason))

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        is_expected = hasattr(report, "wasxfail")
        if report.when == "call" and (is_expected or not report.skipped):
            self.outcomes["passed" if report.passed else getattr(report, "wasxfail", "failed")] += 1


def main(name: str, *arguments: str) -> int:
    suite = SUITES[name]
    linalg = importlib.import_module(f"{suite.project}.linalg")
    for function in suite.functions.split():
        setattr(linalg, function, getattr(suite.ours, function))

    folder = Path(linalg.__path__[0], "tests")
    tests = [f"{folder / file}::{x}" for file, names in suite.tests.items() for x in names.split()]
    settings = ["-q", "-c", os.devnull, f"--rootdir={folder}", "--noconftest", "--disable-warnings"]
    settings.append("--tb=line")  # formatting the expected failures would take most of the time
    tally = Tally(name)
    chosen = ["-m", "not xslow", "-k", "not ((Overwrite and banded) or pinv)", *tests]
    status = pytest.main([*settings, "-p", "no:cacheprovider", *chosen, *arguments], [tally])

    for outcome, count in tally.outcomes.most_common():
        print(f"{count:5}  {outcome}")
    print(f"{tally.outcomes['passed']} of {tally.outcomes.total()} tests of {name} pass")
    return status


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if sys.argv[1:] else __doc__)
