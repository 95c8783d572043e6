"""DJI's temperatures, from the ``dji-thermal-cli`` program. It is AGPL, so it is only ever run."""

import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from .._core.arrays import Array
from .._core.errors import FuselabError
from .radiometry import Overrides

PROGRAM = "dji-thermal-cli"
HOW_TO_GET = f"install it with 'uv tool install {PROGRAM}', and put it on the PATH"

# For each setting, the program's flag, and the name by which its result records the value used.
_SETTINGS = {
    "emissivity": ("--emissivity", "Emissivity"),
    "distance": ("--distance", "Distance"),
    "reflected_temperature": ("--reflected-temp", "ReflectedTemperatureC"),
    "air_temperature": ("--ambient-temp", "AmbientTemperatureC"),
    "humidity": ("--humidity", "Humidity"),
}
_NO_DATA = -273.0  # it writes absolute zero there
_MOST_SECONDS = 120


def is_installed() -> bool:
    return shutil.which(PROGRAM) is not None


def measure(path: Path, overrides: Overrides) -> tuple[Array, dict[str, float]]:
    """Degrees Celsius, and the conditions that they assume."""
    import tifffile

    if not (program := shutil.which(PROGRAM)):
        raise FuselabError(f"{path}: DJI's temperatures need the program {PROGRAM}", HOW_TO_GET)
    flags = [f"{_SETTINGS[name][0]}={value}" for name, value in overrides.given.items()]
    with tempfile.TemporaryDirectory() as folder:
        places = [f"--input-dir={path.absolute()}", f"--output-dir={folder}"]
        command = [program, "process", *places, "--output=temp_c:tiff", "--jobs=1", *flags]
        try:
            run = subprocess.run(command, capture_output=True, timeout=_MOST_SECONDS, check=False)
        except (OSError, subprocess.TimeoutExpired) as error:
            raise FuselabError(f"{path}: {PROGRAM} could not be run ({error})") from error
        if not (made := next(Path(folder).rglob("*.tiff"), None)):
            raise FuselabError(f"{path}: {PROGRAM} gives no temperatures ({_reason(run)})")
        with tifffile.TiffFile(made) as tiff:
            celsius, notes = tiff.asarray(), bytes(tiff.pages.first.tags.valueof("XMP", b""))
    recorded = dict(re.findall(r'dtc:(\w+)="(-?[\d.]+)"', notes.decode(errors="replace")))
    used = {name: float(recorded[key]) for name, (_, key) in _SETTINGS.items() if key in recorded}
    return np.where(celsius > _NO_DATA, celsius, np.float32(np.nan)), used


def _reason(run: "subprocess.CompletedProcess[bytes]") -> str:
    """It ends well even if it skips the file, and then says why in brackets."""
    said = (run.stdout + run.stderr).decode(errors="replace").strip()
    skipped = re.search(r"^\[\w+, (.*)\] ", said, re.MULTILINE)
    return skipped[1] if skipped else said.rpartition("\n")[2]
