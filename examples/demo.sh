#!/bin/sh
# Writes the plate problem of capacitance.c to files, solves it with `stria solve`, and checks the
# capacitance against the published value. The files are removed afterwards.
set -eu

build=${1:?usage: demo.sh BUILD_DIR}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'exit 130' INT TERM

solve_on() {
    "$build/stria" solve "$work/A.npy" "$work/b.npy" -o "$work/x.npy" --device "$1"
}

echo "Writing the boundary-element system for a charged square plate"
"$build/example_capacitance" write "$work/A.npy" "$work/b.npy"

# A problem this small does not repay starting a GPU, so `--device auto` would not show one at work.
echo "Solving it: stria solve A.npy b.npy -o x.npy"
if solve_on gpu 2>"$work/messages"; then
    cat "$work/messages" >&2
elif grep -q 'no GPU' "$work/messages"; then
    echo "Using the CPU, as there is $(grep -o 'no GPU.*' "$work/messages")"
    solve_on cpu
else
    cat "$work/messages" >&2
    exit 1
fi

"$build/example_capacitance" check "$work/x.npy"
