"""The `stria` command of a wheel. It stands apart from the package so as not to import NumPy."""

import os
import signal
import sys
from importlib.util import find_spec


def main() -> None:
    """Replaces this process by the program that lies in the package's folder."""
    # Python ignores these, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)

    package = find_spec("stria")
    for folder in (package and package.submodule_search_locations) or ():
        program = f"{folder}/bin/stria"
        if os.access(program, os.X_OK):
            os.execv(program, ["stria", *sys.argv[1:]])
    sys.exit("stria: the program is missing from the Python package; install that again")
