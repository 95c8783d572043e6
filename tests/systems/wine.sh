#!/usr/bin/env bash
# Installs the Windows wheel into a Windows Python, and runs pytest on it under Wine.
# Usage: wine.sh WHEEL [pytest's arguments]. It is run by `make test-windows`.
set -euo pipefail
wheel=$(realpath "$1")
shift
cd "$(dirname "$0")/../.."
for program in wine micromamba uv; do
    command -v $program > /dev/null || { echo "install $program, and put it on the PATH" >&2; exit 1; }
done

root=$PWD/build/windows
folder="$root/Мои снимки 1"
python="$folder/python"
export WINEPREFIX=$root/wine WINEDEBUG=-all LC_ALL=C.UTF-8
# Microsoft's own C library, which comes with this Python; and no offer to install Mono or Gecko.
export WINEDLLOVERRIDES='ucrtbase,vcomp140=n,b;mscoree,mshtml='
export CHROMIUM=none  # or the tests would ask Playwright for a browser, which hangs under Wine
unset CI  # so that the tests which need ExifTool are skipped
unset PYTHONDONTWRITEBYTECODE  # or every process would compile the libraries again
# Wine gives a Windows program usable streams only if they are pipes.
windows() { true | wine "$@" 2>&1 | cat; }

if [ ! -e "$root/ready" ]; then
    rm -rf "$root"
    mkdir -p "$folder/temporary"
    windows winecfg -v win10
    micromamba create --quiet --yes --prefix "$root/python" --platform win-64 \
        --channel conda-forge python=3.12
    mv "$root/python" "$python"
    rm -rf "${python:?}/lib"  # laid out for Linux, and Windows cannot tell it from Lib
    rm "$python/DLLs/_wmi.pyd"  # it crashes Wine 8, and Python does without it
    # Wine 8 lacks this function, and shutil copies by itself if it does not find it.
    echo 'import _winapi; del _winapi.CopyFile2' > "$python/Lib/sitecustomize.py"
    # With the kernels' flags, Zig reuses the C library that it took minutes to build for them.
    python -m ziglang cc -target x86_64-windows-gnu -O3 -g0 -mcpu=x86_64_v2 -shared -s \
        tests/systems/random_bytes.c -o "$python/bcryptprimitives.dll"
    touch "$root/ready"
fi
uv pip install --quiet --target "$python/Lib/site-packages" --only-binary :all: \
    --python-platform x86_64-pc-windows-msvc --python-version 3.12 pip hatchling \
    --requirements pyproject.toml --extra={cluster,microscopy,photo,test,video}
cp "$wheel" "$folder"
rm -rf "$folder/project"
mkdir "$folder/project"
cp -r ./*.{cff,md,toml,txt,yml} app benchmarks docs examples native plugins src tests "$folder/project"

cd "$folder/project"
temporary=$(wine winepath --windows "$folder/temporary")
windows "$python/python.exe" -m pip --isolated install --quiet --no-index --no-deps \
    --force-reinstall --no-warn-script-location "../$(basename "$wheel")"
if [ $# = 0 ]; then
    # These import PyTorch or Firefox's driver, which are not installed.
    set -- -m 'not slow or everywhere' --ignore=tests/{learn,test_{,fidelity_}losses.py} \
        --ignore=tests/{metrics/test_score_batch,release/test_surface,viewer/test_firefox}.py \
        --ignore=tests/stack/test_{adaptive,qnn}.py \
        --deselect 'tests/test_docstrings.py::test_every_public_function_has_an_example_that_runs[train]'
fi
# A test that hangs shows where, and ends the run.
windows "$python/python.exe" -m pytest --basetemp "$temporary" \
    -o faulthandler_timeout=300 -o faulthandler_exit_on_timeout=true "$@"
