#!/usr/bin/env bash
# Installs the Linux ARM wheel beside an ARM Python, and runs the kernels' tests under QEMU.
# Usage: arm.sh WHEEL [pytest's arguments]. It is run by `make test-arm`.
set -euo pipefail
wheel=$(realpath "$1")
shift
cd "$(dirname "$0")/../.."
for program in qemu-aarch64 micromamba uv; do
    command -v $program > /dev/null || { echo "install $program, and put it on the PATH" >&2; exit 1; }
done
system=/usr/aarch64-linux-gnu
[ -e $system/lib/libc.so.6 ] || { echo "install Debian's libc6-arm64-cross" >&2; exit 1; }

root=$PWD/build/arm
[ -e "$root/bin/python" ] || micromamba create --quiet --yes --prefix "$root" \
    --platform linux-aarch64 --channel conda-forge python=3.12 libstdcxx
uv pip install --quiet --target "$root/lib/python3.12/site-packages" --only-binary :all: \
    --python-platform aarch64-manylinux_2_28 --python-version 3.12 --reinstall-package fuselab \
    "${wheel}[demo,test]"
# On QEMU 7's default processor, which has SVE, NumPy's linear algebra goes wrong.
qemu-aarch64 -cpu cortex-a72 -L $system -E LD_LIBRARY_PATH="$root/lib" \
    "$root/bin/python" -m pytest "$@"
