"""Dense linear systems and time stepping on CUDA and OpenBLAS, for NumPy, CuPy and PyTorch.

>>> import stria
>>> stria.solve([[2, 1], [1, 3]], [3, 4])
array([1., 1.])
"""

from numpy.linalg import LinAlgError

from ._cells import Cells, CellsReport
from ._cholesky import cho_factor, cho_solve, cholesky
from ._context import Options, gpu_name, trim
from ._core import version as __version__
from ._determinants import det, slogdet
from ._errors import DeviceError, LinAlgWarning, SolveError, UnfinishedWarning
from ._factors import Factors, Slogdet, factorize, open_factors
from ._inverse import inv
from ._lstsq import Lstsq, lstsq
from ._lu import lu_factor, lu_solve
from ._model import Model
from ._ode import Ode, OdeReport
from ._reports import LstsqReport, Report, StackReport
from ._solve import solve
from ._sources import Generated, read
from ._triangular import solve_triangular

__all__ = [
    "Cells",
    "CellsReport",
    "DeviceError",
    "Factors",
    "Generated",
    "LinAlgError",
    "LinAlgWarning",
    "Lstsq",
    "LstsqReport",
    "Model",
    "Ode",
    "OdeReport",
    "Options",
    "Report",
    "Slogdet",
    "SolveError",
    "StackReport",
    "UnfinishedWarning",
    "__version__",
    "cho_factor",
    "cho_solve",
    "cholesky",
    "det",
    "factorize",
    "gpu_name",
    "inv",
    "lstsq",
    "lu_factor",
    "lu_solve",
    "open_factors",
    "read",
    "slogdet",
    "solve",
    "solve_triangular",
    "trim",
]
