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

# Where the two libraries disagree, stria follows NumPy, and stria.scipy_linalg follows SciPy.
DIFFERENCES["scipy-plain"] = DIFFERENCES["scipy"] | {
    "As in NumPy, half and extended precision, text, dates and objects are a TypeError": [
        "TestDTypes::test_*[[]*[egGSUVOMm]*]",
        "TestInv::test_dtypes?float16]",
        "TestInv::test_dtypes*longdouble]",
        "TestLstsq::test_random_*exact*longdouble]",
        "TestLstsq::test_simple_*",
        "TestLstsq::test_random_*overdet",
        "TestLstsq::test_check_finite",
    ],
    "As in NumPy, a determinant has the precision of its matrix": [
        "TestDet::test_1x1_all_singleton_dims",
        "TestDet::test_1by1_stacked_input_output",
        "TestDet::test_sample_compatible_dtype_input?[efF]]",
    ],
    "As in NumPy, cholesky gives the lower factor": [
        "TestCholesky::test_simple*",
        "TestCholesky::test_random*",
        "TestCholesky::test_check_finite",
    ],
    "As in NumPy, solve takes no scalar, and lstsq no stack": [
        "TestSolve::test_scalar_a_and_1D_b",
        "TestSolve::test_singular_scalar*",
        "TestBatch::test_lstsq*",
    ],
}
