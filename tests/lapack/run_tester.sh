#!/usr/bin/env bash
# usage: run_tester.sh FOLDER s|d|c|z PRELOAD STRIPE_WIDTH
#
# Runs one of LAPACK's testers on a preloaded libstria_lapack. A tester always exits with 0, and
# tests the stock library if the preload fails, so the verdict comes from its report and our log.
set -euo pipefail

type=$2
tester=$1/xlintst$type
if [ ! -x "$tester" ]; then
    echo "skipped: there is no $tester (Debian's liblapack-test has it)"
    exit 77
fi

work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
sed "s/^?/${type^^}/" "$(dirname "$0")/tester.in" >"$work/input"

fail() {
    grep -v '^stria: .* ms$' "$work/log" || true
    echo "FAILED: $*"
    exit 1
}

# The tester never frees its arrays.
ASAN_OPTIONS=detect_leaks=0 LD_PRELOAD=$3 STRIA_VERBOSE=1 STRIA_STRIPE_WIDTH=$4 \
    "$tester" <"$work/input" >"$work/report" 2>"$work/log" || fail "the tester stopped"
cat "$work/report"

[ "$(grep -c 'passed the' "$work/report")" -eq 8 ] || fail "not all eight groups passed"
! grep -qE 'failed|\*\*\*|error messages recorded' "$work/report" || fail "it reports errors"
for routine in getrf getrs gesv getri potrf potrs posv; do
    calls=$(grep -c "^stria: $type$routine .* info=0 " "$work/log") ||
        fail "Stria's $type$routine never ran"
    echo "Stria's $type$routine ran $calls times"
done
