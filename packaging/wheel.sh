#!/usr/bin/env bash
# usage: packaging/wheel.sh BUILD_DIR OUTPUT_DIR
#
# The work of `./dev wheel`: a manylinux wheel, with every library inside but NVIDIA's and Cairo.
set -euo pipefail

root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
build_dir=$(realpath -m "$1")
output=$2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

python3 -m venv "$build_dir/tools"
PATH=$build_dir/tools/bin:$PATH
pip install --quiet --disable-pip-version-check -r "$root/packaging/requirements.txt"

CMAKE_ARGS="-DSTRIA_EVERY_GPU=ON -DSTRIA_BUNDLE=ON ${STRIA_CMAKE_FLAGS:-}" \
    pip wheel --verbose --disable-pip-version-check --no-deps --no-build-isolation \
    --config-settings build-dir="$build_dir" --wheel-dir "$work/plain" "$root" >&2
auditwheel repair --exclude 'libcublas*' --wheel-dir "$work/repaired" "$work"/plain/*.whl
wheel unpack --dest "$work/tree" "$work"/repaired/*.whl >&2
tree=$(echo "$work"/tree/*)

# auditwheel drops every search path that leads out of the wheel. These are, from stria/lib: NVIDIA's
# packages for CUDA 13 and 12, which PyTorch and CuPy use too; PyTorch's own; conda's; the toolkit's.
module=$tree/stria/lib/libstria_gpu.so
if [ -f "$module" ]; then
    path=$(patchelf --print-rpath "$module")
    for folder in nvidia/cu13/lib nvidia/cublas/lib nvidia/cuda_nvrtc/lib torch/lib ../..; do
        path+=":\$ORIGIN/../../$folder"
    done
    patchelf --set-rpath "$path:/usr/local/cuda/lib64" "$module"
fi

# The libraries' licences go with them. auditwheel has put a hash in each file's name.
mapfile -t bundled < <(find "$tree/stria.libs" -type f -printf '*/%f\n' | sed -E 's/-[0-9a-f]{8}//')
packages=$(dpkg-query --search "${bundled[@]}" '*/libarchive.so' '*/libjansson.a' | cut -d: -f1)
licences=$(echo "$tree"/*.dist-info)/licenses/bundled
for package in $packages; do
    install -D -m 644 "/usr/share/doc/$package/copyright" "$licences/$package"
done
cp -rL /usr/share/common-licenses "$licences"

wheel pack --dest-dir "$work" "$tree" >&2
made=$(echo "$work"/*.whl)

python3 -m venv "$work/fresh"
"$work/fresh/bin/pip" install --quiet --disable-pip-version-check "$made"
"$work/fresh/bin/python" -I "$root/packaging/check_wheel.py"

mkdir -p "$output"
mv "$made" "$output"
du -h "$output/$(basename "$made")"
