#!/usr/bin/env bash
# usage: run.sh PYTHON [ARGUMENT...]
#
# Runs pytest, or skips with the status 77 if the interpreter lacks what the tests need.
set -euo pipefail
python=$1
shift

"$python" -c '
import importlib.util, sys
missing = [name for name in ("numpy", "scipy", "pytest") if not importlib.util.find_spec(name)]
sys.exit(f"{sys.executable} lacks {missing}" if missing else 0)' || exit 77

if [ -n "${STRIA_PRELOAD:-}" ]; then
    export LD_PRELOAD=$STRIA_PRELOAD
fi
exec "$python" -m pytest -q -rfEs -p no:cacheprovider --capture=sys "$@"
