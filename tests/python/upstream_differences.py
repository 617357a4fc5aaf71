"""Where Stria differs from NumPy and SciPy on purpose: each reason, with its tests."""

DIFFERENCES = {
    "numpy": {
        "NumPy computes float32 in double, and Stria in single precision": [
            "TestDet::test_generalized_sq_cases",
            "TestLstsq::test_sq_cases",
        ],
        "With rcond=-1, NumPy counts a rounding error as a singular value": [
            "TestLstsq::test_rcond"
        ],
    },
    "scipy": {
        "A checked call needs A for its check, so overwrite_a does not destroy it": [
            "TestSolve::test_overwrite_args*-[12]-[CF]-*-F-float-*-True]",
            "TestDet::test_overwrite_a",
        ],
        "A matrix that is only badly scaled gets an accurate answer, and so no warning": [
            "TestSolve::test_ill_condition_warning*",
            "TestSolve::test_diagonal",
            "TestSolve::test_tridiagonal",
            "TestInv::test_diagonal",
            "TestInv::test_ill_cond",
        ],
        "Messages are in Stria's words, and name the entry or the shape at fault": [
            "TestSolve::test_exactly_singular_gh22263?positive definite]",
            "TestDet::test_empty_edge_cases",
            "TestDet::test_incompatible_dtype_input",
            "TestDet::test_simple_check_finite",
        ],
        "An unknown assume_a is a ValueError in inv, as in solve, and not a KeyError": [
            "TestInv::test_wrong_assume_a"
        ],
        "An entry of U that should be zero has other rounding errors than LAPACK's": [
            "TestLUFactor::test_hrectangular*"
        ],
    },
}
