"""Builds the app: a folder with Python, fuselab, the photo extra's libraries and a launcher."""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from fnmatch import fnmatchcase
from importlib.metadata import PackageMetadata, distributions
from pathlib import Path

HERE = Path(__file__).parent.absolute()
PROJECT = HERE.parent
PYTHON = "3.11"  # the one that constraints.txt is pinned for


@dataclass(frozen=True)
class System:
    """Its names in native/build.py, conda and uv, and where its Python keeps libraries."""

    target: str
    conda: str
    uv: str
    site: str


SYSTEMS = {
    "linux": System(
        "linux-x86_64", "linux-64", "x86_64-manylinux_2_28", f"lib/python{PYTHON}/site-packages"
    ),
    "windows": System("win32-x86_64", "win-64", "x86_64-pc-windows-msvc", "Lib/site-packages"),
}
# These come with conda-forge's Python, but serve installers, compilers, Tk or its prompt.
UNUSED_PACKAGES = {
    *("pip", "setuptools", "wheel", "packaging", "ld_impl_linux-64", "zstd", "libpython"),
    *("libgcc", "libgcc-ng", "libgomp", "_openmp_mutex", "libnsl", "libxcrypt"),
    *("tk", "readline", "ncurses"),
}
UNUSED_FILES = (
    *("bin/*", "include/*", "libs/*", "Scripts/*", "Tools/*", "Library/include/*", "Library/lib/*"),
    *("share/man/*", "*compiler_compat/*", "lib/libpython*", "*.a", "*.pdb", "*/ensurepip/*"),
    *("*/lib-dynload/readline.*", "*/idlelib/*"),
)
LICENCE_FILE = re.compile(r"licen[cs]e|copying|notice", re.IGNORECASE)


@dataclass(frozen=True)
class Part:
    """Something that the app holds, and its licence's files by the names that they get."""

    name: str
    version: str
    licence: str
    texts: dict[Path, Path]


def run(*command: str | Path, **variables: str) -> None:
    subprocess.run(command, check=True, cwd=PROJECT, env=os.environ | variables)


def copy(source: Path, target: Path) -> None:
    """Links become files, so that the folder survives any archive or disk."""
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy2(source, target)


def add_python(system: System, python: Path, scratch: Path) -> list[Part]:
    prefix = scratch / "conda"
    run(
        *("micromamba", "create", "--quiet", "--yes", "--prefix", prefix),
        *("--platform", system.conda, "--override-channels", "--channel", "conda-forge"),
        f"python={PYTHON}",
    )
    parts = []
    for record in sorted(prefix.glob("conda-meta/*.json")):
        package = json.loads(record.read_bytes())
        if package["name"] in UNUSED_PACKAGES or not package["files"]:
            continue
        for name in package["files"]:
            unused = any(fnmatchcase(name, pattern) for pattern in UNUSED_FILES)
            if (prefix / name).is_file() and (name == "bin/python" or not unused):
                copy(prefix / name, python / name)
        folder = Path(package["extracted_package_dir"], "info", "licenses")
        texts = {file.relative_to(folder): file for file in folder.rglob("*") if file.is_file()}
        parts.append(Part(package["name"], package["version"], package["license"], texts))
    return parts


def add_libraries(system: System, site: Path, scratch: Path) -> list[Part]:
    hatchling = (sys.executable, "-m", "hatchling", "build", "--target", "wheel")
    run(*hatchling, "--directory", scratch, FUSELAB_TARGET=system.target)
    (wheel,) = scratch.glob("*.whl")
    run(
        *("uv", "pip", "install", "--quiet", "--target", site, "--link-mode", "copy"),
        *("--python-platform", system.uv, "--python-version", PYTHON, "--only-binary", ":all:"),
        *("--constraint", "constraints.txt", f"fuselab[photo] @ {wheel.as_uri()}"),
    )
    shutil.rmtree(site / "bin")  # scripts that name this computer's Python
    return installed_parts(site)


def installed_parts(site: Path) -> list[Part]:
    parts = []
    for found in distributions(path=[str(site)]):
        texts = {
            Path(file): site / file
            for file in found.files or ()
            if LICENCE_FILE.search(str(file)) and file.suffix not in (".py", ".pyc", ".pyi")
        }
        parts.append(Part(found.name, found.version, stated_licence(found.metadata), texts))
    return parts


def stated_licence(about: PackageMetadata) -> str:
    classes = [
        line.rpartition(" :: ")[2]
        for line in about.get_all("Classifier", [])
        if line.startswith("License ::")
    ]
    names = [line for line in about.get_all("License", []) if "\n" not in line]  # not whole texts
    return ", ".join(about.get_all("License-Expression") or classes or names) or "see its files"


def add_licences(parts: list[Part], folder: Path) -> None:
    """Stops at a part that is under the GPL, or whose licence could not be passed on."""
    lines = ["The parts of this app. Each folder here has one part's licence and notices.", ""]
    for part in sorted(parts, key=lambda part: part.name.casefold()):
        if re.search(r"\bA?GPL", part.licence):
            sys.exit(f"{part.name} is under the GPL ({part.licence}); leave it out of the app")
        if not part.texts and part.licence != "blessing":  # SQLite is in the public domain
            sys.exit(f"{part.name} comes with no licence file")
        for name, source in part.texts.items():
            copy(source, folder / f"{part.name}-{part.version}" / name)
        lines.append(f"{part.name} {part.version}: {part.licence}")
    (folder / "README.txt").write_text("\n".join(lines) + "\n", encoding="utf-8")


def add_launcher(name: str, app: Path) -> None:
    copy(HERE / "README.txt", app / "README.txt")
    if name == "windows":
        # With the kernels' flags, Zig reuses the C library that it built for them.
        run(
            *(sys.executable, "-m", "ziglang", "cc", "-target", "x86_64-windows-gnu", "-O3", "-g0"),
            *("-mcpu=x86_64_v2", "-s", HERE / "launcher.c", "-lshlwapi", "-o", app / "fuselab.exe"),
        )
    else:
        for source, target in ("launcher.sh", "fuselab"), ("fuselab.desktop", "fuselab.desktop"):
            copy(HERE / source, app / target)
            (app / target).chmod(0o755)


def build(name: str, into: Path) -> Path:
    system, finished = SYSTEMS[name], into / f"fuselab-{name}"
    into.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=into) as temporary:
        scratch = Path(temporary)
        app = scratch / "app"
        parts = add_python(system, app / "python", scratch)
        parts += add_libraries(system, app / "python" / system.site, scratch)
        add_licences(parts, app / "licences")
        add_launcher(name, app)
        if finished.exists():
            finished.rename(scratch / "earlier")
        return app.rename(finished)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("systems", nargs="+", choices=SYSTEMS)
    parser.add_argument("--into", type=Path, default=PROJECT / "build" / "app")
    given = parser.parse_args()
    for program in "micromamba", "uv":
        if not shutil.which(program):
            sys.exit(f"install {program}, and put it on the PATH")
    for chosen in given.systems:
        sys.stdout.write(f"built {build(chosen, given.into.absolute())}\n")
