"""SciPy's `assume_a`: the structure of a matrix, and which of its entries are read."""

from typing import Any

import numpy as np

from ._arrays import Array, floating, require_square
from ._cholesky import factor_stack, require_definite
from ._context import CHOICES, Runner, choice
from ._sources import Mapped, Source

STRUCTURES = {
    **dict.fromkeys(("gen", "general", "banded"), "general"),
    **dict.fromkeys(("sym", "symmetric"), "symmetric"),
    **dict.fromkeys(("her", "hermitian"), "hermitian"),
    **dict.fromkeys(("pos", "positive definite"), "definite"),
    "upper triangular": "upper",
    "lower triangular": "lower",
    "diagonal": "diagonal",
    "tridiagonal": "tridiagonal",
}


def structure_named(assume_a: str) -> str:
    choice("assume_a", assume_a, tuple(STRUCTURES))
    return STRUCTURES[assume_a]


def completed(xp: Any, a: Array, structure: str, lower: bool) -> Array:
    """The whole matrix, from the entries of `a` that the structure has."""
    if structure in ("auto", "general"):
        return a
    if structure in ("upper", "lower"):
        return xp.triu(a) if structure == "upper" else xp.tril(a)
    if structure == "tridiagonal":
        return xp.triu(xp.tril(a, 1), -1)
    diagonal = xp.triu(xp.tril(a))
    if structure == "diagonal":
        return diagonal
    half = xp.tril(a, -1) if lower else xp.triu(a, 1)
    if structure == "symmetric":
        return half + half.swapaxes(-1, -2) + diagonal
    return half + half.swapaxes(-1, -2).conj() + diagonal.real


def in_our_terms(
    xp: Any, a: Array | Source, assume_a: str, lower: bool
) -> tuple[Array | Source, Any]:
    """The matrix and the option `structure` that say what `assume_a` and `lower` do."""
    structure = structure_named(assume_a)
    require_square(a.shape)
    if structure in CHOICES["structure"] and (lower or structure != "definite"):
        return a, structure
    if isinstance(a, Mapped):  # it stays a map unless it has to be copied
        array, structure = in_our_terms(np, a.array, assume_a, lower)
        return Mapped(array) if isinstance(array, np.memmap) else array, structure
    if isinstance(a, Source):
        raise ValueError(
            f"assume_a={assume_a!r} with lower={lower} needs an array. A file or a Generated "
            "matrix can be stated to be general, triangular or, with lower=True, positive definite"
        )
    if structure == "definite":
        return a.conj().swapaxes(-1, -2), structure
    return completed(xp, a, structure, lower), "auto"


def assumed(run: Runner, a: Array | Source, assume_a: str, lower: bool) -> Array | Source:
    """The matrix to solve with. It sets the runner's structure."""
    run.refuse("a call with assume_a", "structure")
    a, structure = in_our_terms(run.namespace.xp, a, assume_a, lower)
    run.settings = run.settings._replace(structure=CHOICES["structure"].index(structure))
    return a if isinstance(a, Source) else run.namespace.adopt(a)


def whole_stack(run: Runner, a: Array, check: bool = True) -> Array:
    """The batched solver knows no structure, so it gets the whole matrices.

    One that is wrongly stated to be definite raises. Without `check`, the column of its bad pivot
    becomes zero instead, so that the solver reports that column and gives NaN.
    """
    namespace, xp = run.namespace, run.namespace.xp
    structure = CHOICES["structure"][run.settings.structure]
    a = completed(xp, a, structure, lower=True)
    if structure != "definite":
        return a

    bad_pivots = factor_stack(run, a, floating(namespace.dtype_of(a)), lower=True)[1]
    bad_pivots = bad_pivots * xp.isfinite(a).all(-1).all(-1)  # the solver reports NaN and Inf
    if check:
        require_definite(namespace.to_numpy(bad_pivots))
        return a
    columns = namespace.adopt(np.arange(1, a.shape[-1] + 1))
    return xp.where(columns == bad_pivots[..., None, None], 0, a)
