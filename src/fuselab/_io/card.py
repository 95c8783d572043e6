"""Pairing the thermal and visible files on a drone's card, by the makers' names and by time."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from .._core.errors import FuselabError, warn
from .exif import Exif
from .find import warn_of_unread_pictures, without_twins
from .formats import tiff
from .formats.radiometric import flir_records_in, has_dji_counts
from .formats.table import JPEG
from .frame import naming_failures
from .pairs import Pairing, name_key, pictures_in
from .read import ImageFile
from .thermal import is_dji

# DJI's letters or words, which a waypoint's name may follow: thermal or radiometric, then visible,
# wide, zoom, and the screen's picture.
_LETTER = re.compile(r"(?<=\d)_([TRVWZS]|THRM|WIDE|ZOOM|SCRN)(?=$|[_. -])", re.IGNORECASE)
_THERMAL_LETTERS, _RANKS = ("T", "R"), {"Z": 1, "S": 2}
_THERMAL_PREFIX = re.compile(r"IRX?_\d", re.IGNORECASE)  # Autel's and FLIR's
_TIME_AND_NUMBER = re.compile(r"(?<!\d)(\d{14})_(\d+)")
_LARGEST_SENSOR = 1280 * 1024
_SECONDS_IF_NUMBERED_ALIKE, _SECONDS_OTHERWISE = 3.0, 1.0


@dataclass(frozen=True)
class _Shot:
    path: Path
    letter: str
    thermal: bool
    has_photo: bool
    is_measured: bool
    pixels: int
    number: int | None
    named_time: datetime | None
    taken: datetime | None


def pair_card(folder: Path) -> Pairing:
    """Each thermal file with its visible one, or alone if it holds its own photo or has none."""
    warn_of_unread_pictures(folder.iterdir())
    pairing = pair_shots(pictures_in(folder))
    if not pairing.files:
        raise FuselabError(
            f"{folder}: holds no thermal file that can be used",
            "name the folder that holds files such as DJI_0001_T.JPG and DJI_0001_V.JPG",
            "give the visible folder too",
        )
    return pairing


def pair_shots(files: Sequence[Path]) -> Pairing:
    shots = [_shot(file) for file in _without_converted(without_twins(list(files)))]
    shots = [
        replace(shot, thermal=shot.thermal or _is_the_small_twin(shot, shots)) for shot in shots
    ]
    thermal = [shot for shot in shots if shot.thermal]
    visible = [shot for shot in shots if not shot.thermal]
    matches = [
        (cost, ir.path, other.path)
        for ir in thermal
        for other in visible
        if (cost := _cost(ir, other)) is not None
    ]
    partners: dict[Path, Path] = {}
    used: set[Path] = set()
    for _, ir, other in sorted(matches):
        if ir not in partners and other not in used:
            partners[ir] = other
            used.add(other)
    paired: dict[str, tuple[Path, ...]] = {}
    problems, names = [], set()
    for shot in thermal:
        name = _LETTER.sub("", shot.path.stem, count=1)
        is_alone = not (shot.has_photo or shot.path in partners)
        if is_alone and not shot.is_measured:
            problems.append(f"{shot.path}: has no visible partner of its number and time")
            continue
        if is_alone and partners:
            warn(
                f"{shot.path}: has no visible partner of its number and time, so it is shown alone"
            )
        name = shot.path.name if name_key(name) in names else name
        names.add(name_key(name))
        paired[name] = (
            (shot.path,) if shot.has_photo or is_alone else (shot.path, partners[shot.path])
        )
    spare = {other for _, _, other in matches} - used
    problems += [
        f"{shot.path}: has no thermal partner of its number and time"
        for shot in visible
        if shot.path not in used and shot.path not in spare
    ]
    if spare:
        warn(f"{', '.join(map(str, sorted(spare)))}: not used, as another photo suits the shot")
    return Pairing(paired, problems)


def _is_the_small_twin(shot: _Shot, shots: list[_Shot]) -> bool:
    """Some drones mark neither file of a shot, and only the thermal picture's size tells it."""
    if shot.letter or not shot.taken or not 0 < shot.pixels <= _LARGEST_SENSOR:
        return False
    larger = (other for other in shots if not other.thermal and other.pixels >= 4 * shot.pixels)
    return any(other.taken and _cost(shot, other) is not None for other in larger)


def _without_converted(files: list[Path]) -> list[Path]:
    """A TIFF beside a thermal JPEG of its name has the temperatures that were exported from it."""
    tiffs = {file.with_suffix("") for file in files if file.suffix.lower() in tiff.SUFFIXES}
    return [
        file
        for file in files
        if file.suffix.lower() not in (".jpg", ".jpeg")
        or file.with_suffix("") not in tiffs
        or not _is_named_thermal(file)
    ]


def _letter(path: Path) -> str:
    return found[1][0].upper() if (found := _LETTER.search(path.stem)) else ""


def _is_named_thermal(path: Path) -> bool:
    return _letter(path) in _THERMAL_LETTERS or bool(_THERMAL_PREFIX.match(path.stem))


def _shot(path: Path) -> _Shot:
    taken = named_time = None
    has_counts = has_photo = False
    pixels = 0
    with suppress(FuselabError), naming_failures(path):  # the pair's own job names the fault
        file = ImageFile(path)
        metadata = file.tags()
        taken = Exif.parse(metadata.exif).taken
        if file.format is JPEG:
            has_counts, has_photo = flir_records_in(path)
            has_counts |= is_dji(metadata) and has_dji_counts(path)
        frame = file.header(allow_nan=True)
        pixels = frame.shape[0] * frame.shape[1]
        has_counts |= len(frame.shape) == 2 and frame.dtype.itemsize > 1
    numbers = re.findall(r"\d+", _LETTER.split(path.stem)[0])
    if stamped := _TIME_AND_NUMBER.search(path.stem):
        with suppress(ValueError):
            named_time, numbers = datetime.strptime(stamped[1], "%Y%m%d%H%M%S"), [stamped[2]]
    thermal = has_counts or _is_named_thermal(path)
    number = int(numbers[-1]) if numbers else None
    return _Shot(
        path, _letter(path), thermal, has_photo, has_counts, pixels, number, named_time, taken
    )


def _cost(ir: _Shot, visible: _Shot) -> tuple[int, float, int] | None:
    """Lower for a likelier partner, and ``None`` if the two are not of one shot."""
    step = 1 if ir.number is None or visible.number is None else abs(ir.number - visible.number)
    stamped = ir.named_time and visible.named_time
    first, second = (ir.named_time, visible.named_time) if stamped else (ir.taken, visible.taken)
    apart = abs((first - second).total_seconds()) if first and second else None
    if step == 0:  # numbers start again with each flight
        fits = apart is None or apart <= _SECONDS_IF_NUMBERED_ALIKE
    else:  # older cameras number every file, not every shot
        fits = not stamped and step <= 3 and apart is not None and apart <= _SECONDS_OTHERWISE
    return (_RANKS.get(visible.letter, 0), (apart or 0) if step else -1, step) if fits else None
