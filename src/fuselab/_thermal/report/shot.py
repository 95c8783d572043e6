"""All that a report shows of one shot, in a form that can wait on the disk."""

import zlib
from dataclasses import replace

import cv2
import msgspec
import numpy as np

from ..._core.arrays import Array, convert_depth, white_level
from ..._core.errors import warnings_to
from ..._core.regions import Measurement, Region
from ..._core.temperature import UNITS
from ..._core.work import no_progress
from ..._io.exif import Exif
from ..._io.radiometry import implausible
from ..pipeline import Fused, fuse_pair
from ..settings import ThermalSettings
from ..sources import Sources

LONGEST = 900  # pixels of a picture
_QUALITY = 85
_CONDITIONS = {
    "emissivity": ("Emissivity", "{:.2f}"),
    "distance": ("Distance", "{:g} m"),
    "reflected_temperature": ("Reflected temperature", None),
    "air_temperature": ("Air temperature", None),
    "humidity": ("Humidity", "{:.0f}%"),
}


class Picture(msgspec.Struct, frozen=True):
    """``to_sensor`` takes shares of its width and height to the straightened sensor's pixels."""

    title: str
    jpeg: bytes
    size: tuple[int, int]
    to_sensor: list[float]
    lens: float


class Summary(msgspec.Struct, frozen=True):
    name: str
    taken: str
    whole: Measurement
    hottest: tuple[int, int]
    measurements: list[Measurement]
    conditions: dict[str, str]
    cautions: list[str]
    position: tuple[float, float] | None


class Shot(msgspec.Struct, frozen=True):
    """``values`` are the sensor's, as deflated float32."""

    summary: Summary
    pictures: list[Picture]
    values: bytes
    size: tuple[int, int]
    version: int = 1

    @property
    def heat(self) -> Array:
        return np.frombuffer(zlib.decompress(self.values), "<f4").reshape(self.size[::-1])


def shot_of(
    name: str, sources: Sources, settings: ThermalSettings, fused: Fused, *, gps: bool
) -> Shot:
    """The position is left out unless ``gps`` asks for it."""
    height, width = sources.heat.shape[:2]
    everything = Region("box", (0, 0, width, height), "Whole picture")
    (whole,) = sources.measured([everything], settings.polarity)
    values = sources.values(settings.polarity).astype("<f4")
    alone = replace(settings, method="detail", options={}, colour_from="visible", colour_bar=True)
    alone = replace(alone, measure=settings.measure or (), mirror=fused.rig.is_mirrored)
    with warnings_to(lambda _: None):  # the fusion itself has given them
        heat = fuse_pair(replace(sources, scene=None), alone, no_progress)
    pictures = [_picture("Heat", heat.result.image, heat, None)]
    if sources.scene:
        photo, white = sources.scene.pixels[fused.result.crop], settings.data_range
        pictures.insert(0, _picture("Photo", photo, fused, white))
        pictures.append(_picture("Fusion", fused.result.image, fused, white))
    tags, (y, x) = Exif.parse(fused.result.metadata.exif), divmod(int(np.nanargmax(values)), width)
    summary = Summary(
        name=name.encode(errors="replace").decode(),
        taken=f"{tags.taken:%Y-%m-%d %H:%M:%S}" if tags.taken else "",
        whole=whole,
        hottest=(x, y),
        measurements=list(heat.result.measurements),
        conditions=_conditions(sources),
        cautions=_cautions(sources, settings, fused),
        position=tags.position if gps else None,
    )
    return Shot(summary, pictures, zlib.compress(values.tobytes(), 1), (width, height))


def encoded(image: Array, longest: int) -> tuple[bytes, tuple[int, int]]:
    """8-bit RGB as a JPEG that has no tags, and so no position; and its width and height."""
    import simplejpeg

    if (share := longest / max(image.shape)) < 1:
        size = [max(1, round(share * length)) for length in image.shape[1::-1]]
        image = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
    image = np.ascontiguousarray(np.broadcast_to(np.atleast_3d(image), (*image.shape[:2], 3)))
    return simplejpeg.encode_jpeg(image, _QUALITY, colorsubsampling="420"), image.shape[1::-1]


def _picture(title: str, image: Array, fused: Fused, data_range: float | None) -> Picture:
    height, width = image.shape[:2]
    levels = convert_depth(image, np.uint8, white_level(image, title, data_range))
    to_pixels = np.array([[width, 0, -0.5], [0, height, -0.5], [0, 0, 1]])
    to_sensor = np.linalg.inv(fused.on_result.matrix) @ to_pixels
    return Picture(title, *encoded(levels, LONGEST), to_sensor.ravel().tolist(), fused.rig.lens)


def _conditions(sources: Sources) -> dict[str, str]:
    unit = next((unit for unit in UNITS.values() if unit.symbol == sources.unit), UNITS["celsius"])
    worded = {}
    for name, value in sources.file.image.conditions.items():
        label, form = _CONDITIONS[name]
        worded[label] = (
            form.format(value) if form else f"{unit.from_celsius(value):.1f} {unit.symbol}"
        )
    return worded


def _cautions(sources: Sources, settings: ThermalSettings, fused: Fused) -> list[str]:
    thermal = sources.file.image
    cautions = [
        f"The camera's {name.replace('_', ' ')} is implausible, so the temperatures may be far off."
        for name in implausible(thermal.conditions, settings.overrides)
    ]
    if not sources.unit:
        cautions.append("The values are the file's own, and are not known to be temperatures.")
    if thermal.out_of_range is not None and thermal.out_of_range.any():
        share = max(float(thermal.out_of_range.mean()), 0.001)
        cautions.append(
            f"{share:.1%} of the pixels are held at the limit of the camera's range (*)."
        )
    if fused.rig.doubt:
        cautions.append(
            f"The heat may not lie in its true place on the photo, as {fused.rig.doubt}."
        )
    return cautions
