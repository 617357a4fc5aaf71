"""Dense linear systems and time stepping on CUDA and OpenBLAS, for NumPy, CuPy and PyTorch.

>>> import stria
>>> stria.solve([[2, 1], [1, 3]], [3, 4])
array([1., 1.])
"""

from numpy.linalg import LinAlgError

from ._cells import Cells, CellsReport
from ._context import Options, gpu_name, trim
from ._core import version as __version__
from ._determinants import slogdet
from ._errors import DeviceError, LinAlgWarning, SolveError, UnfinishedWarning
from ._factors import Factors, Slogdet, factorize, open_factors
from ._lu import lu_factor, lu_solve
from ._model import Model
from ._ode import Ode, OdeReport
from ._reports import Report, StackReport
from ._solve import inv, solve
from ._sources import Generated, read

__all__ = [
    "Cells",
    "CellsReport",
    "DeviceError",
    "Factors",
    "Generated",
    "LinAlgError",
    "LinAlgWarning",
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
    "factorize",
    "gpu_name",
    "inv",
    "lu_factor",
    "lu_solve",
    "open_factors",
    "read",
    "slogdet",
    "solve",
    "trim",
]
