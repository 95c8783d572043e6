"""Opening a pair: the heat, the scene, and what their files say of how they lie."""

from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path

import numpy as np

from .._align.infrared import is_own_photo
from .._align.models import translation
from .._align.rig.geometry import Size, centre, similarity, stretched
from .._core.arrays import Array, FilePath, check_image
from .._core.errors import Advice, FuselabError, Remedy, warn
from .._core.false_colour import is_false_colour
from .._core.regions import Measurement, Region, measure
from .._core.temperature import UNITS
from .._filters.fill import filled_from_nearest
from .._io import dji
from .._io.exif import Exif
from .._io.formats.table import TIFF
from .._io.geotiff import Georeference, read_raster
from .._io.metadata import Metadata
from .._io.read import ImageFile
from .._io.thermal import ThermalFile, is_dji, open_counts, open_thermal, plain
from .heat import sensor_values
from .registration import Hints
from .settings import ThermalSettings


@dataclass(frozen=True, eq=False)
class Scene:
    """The visible image. Where it is not ``known``, the nearest pixels stand in."""

    pixels: Array
    name: str
    metadata: Metadata
    known: Array | None = None
    ground: Georeference | None = None


@dataclass(frozen=True, eq=False)
class Sources:
    """``heat`` is NaN where it has no value. ``unit`` is its unit's symbol, or empty for none."""

    name: str
    file: ThermalFile
    heat: Array
    unit: str
    scene: Scene | None
    hints: Hints

    def values(self, polarity: str) -> Array:
        """The plane that is measured. As on the colour bar, hot is high."""
        if is_false_colour(self.heat):
            raise FuselabError(
                f"{self.name}: is a false-colour picture, which cannot be measured",
                "export temperatures or a gray image from the camera's software",
            )
        black_hot = polarity == "black-hot" and not (self.unit or self.file.is_radiometric)
        is_as_stored = self.heat.ndim == 2 and not black_hot
        return self.heat if is_as_stored else sensor_values(self.heat, black_hot)

    def measured(self, regions: list[Region], polarity: str) -> list[Measurement]:
        held = self.file.image.out_of_range
        return measure(self.values(polarity), held, regions, self.unit, self.name)

    def result_metadata(self, to_visible: Array | None, to_result: Array) -> Metadata:
        """The visible image's, with the infrared file's position and XMP where it has none.

        The matrices lead from the infrared image to the visible one, if any can, and on from that.
        """
        other = self.file.image.metadata
        metadata = self.scene.metadata if self.scene else replace(other, icc=None)
        exif, theirs = Exif.parse(metadata.exif), Exif.parse(other.exif)
        if theirs.position and not exif.position:
            metadata = replace(metadata, exif=replace(exif, gps=theirs.gps).block())
        ground = self.scene.ground if self.scene else None
        if had_ground := ground or self.file.ground:
            if ground is None and to_visible is not None:
                ground = had_ground.moved(to_visible)
            if not (ground := ground and ground.moved(to_result)):
                warn(f"{self.name}: its position on the ground cannot follow this alignment")
        return replace(
            metadata, xmp=metadata.xmp or other.xmp, geotiff=ground.tags if ground else None
        )

    @property
    def lacks_djis_program(self) -> bool:
        by_dji = self.file.is_radiometric and is_dji(self.file.image.metadata)
        return by_dji and not self.unit and not dji.is_installed()

    def lack_of_temperatures(self) -> tuple[str, *tuple[Remedy, ...]]:
        """The cause and its remedies."""
        if self.lacks_djis_program:
            return (
                f"{self.name}: gives no temperatures without the program {dji.PROGRAM}",
                dji.HOW_TO_GET,
            )
        if self.file.is_radiometric or self.heat.dtype == np.uint8 or self.heat.ndim == 3:
            return (
                f"{self.name}: holds no temperatures",
                "give a radiometric JPEG, or export its temperatures as TIFF or CSV",
            )
        return f"{self.name}: states no unit", Advice(
            "if its values are degrees, use {unit}", unit="celsius"
        )


def open_sources(
    ir: Array | FilePath,
    visible: Array | FilePath | None,
    settings: ThermalSettings,
    *,
    to_align: bool = False,
) -> Sources:
    """Without ``visible``, the scene is the infrared file's photo, if it has one.

    If they are only opened ``to_align``, no temperatures are worked out.
    """
    ir_file, visible_file = _file(ir), _file(visible)
    name = str(ir_file.path) if ir_file else "the infrared image"
    if ir_file:
        file = (
            open_counts(ir_file)
            if to_align
            else open_thermal(ir_file, settings.overrides, settings.unit)
        )
    elif settings.overrides.given:
        raise FuselabError("emissivity and the other conditions are for radiometric files")
    else:
        file = plain(np.asarray(ir), settings.unit, name, Metadata())
    thermal = file.image
    if ir_file and file.is_radiometric and settings.colour_from == "ir":
        # Only its picture has colours.
        thermal = replace(
            thermal, counts=ir_file.header().load(), celsius=None, transform=None, out_of_range=None
        )
        file = ThermalFile(thermal)
    one_file = ir_file and visible_file and ir_file.path == visible_file.path
    scene = None
    if thermal.visible is not None and (visible is None or one_file):
        scene = Scene(thermal.visible, f"{name}'s photo", thermal.metadata)
    elif visible_file:
        scene = _scene_in(visible_file)
    elif visible is not None:
        scene = Scene(check_image(visible, "the visible image"), "the visible image", Metadata())
    elif thermal.counts.dtype == np.uint8 or thermal.counts.ndim == 3:
        raise FuselabError(
            f"{name}: holds no photo of its own, and no measured values",
            "give the visible image too",
        )
    heat, symbol = thermal.counts, ""
    if thermal.celsius is not None:
        unit = UNITS[settings.show_unit or settings.unit or "celsius"]
        heat, symbol = unit.from_celsius(thermal.celsius), unit.symbol
    sources = Sources(
        name, file, heat, symbol, scene, _hints(file, scene, name) if scene else Hints()
    )
    if settings.show_unit and not symbol and not to_align:
        raise FuselabError(*sources.lack_of_temperatures())
    return sources


def _file(image: Array | FilePath | None) -> ImageFile | None:
    if not isinstance(image, str | PathLike):
        return None
    path = Path(image)
    if path.is_dir() or (file := ImageFile(path)).format.holds == "video":
        raise FuselabError(
            f"{path}: is not one image", "use 'fuselab thermal' for folders and videos"
        )
    return file


def _scene_in(file: ImageFile) -> Scene:
    frame = file.header()
    if raster := read_raster(file.path) if file.format is TIFF else None:
        known = raster.known
        pixels = raster.pixels if known is None else filled_from_nearest(raster.pixels, known)
        return Scene(
            check_image(pixels, frame.name), frame.name, frame.metadata(), known, raster.ground
        )
    return Scene(frame.load(), frame.name, frame.metadata())


def _hints(file: ThermalFile, scene: Scene, name: str) -> Hints:
    thermal, own_photo = file.image, is_own_photo(file.image, scene.pixels)
    size = (thermal.counts.shape[0], thermal.counts.shape[1])
    tags, to_picture = Exif.parse(thermal.metadata.exif), None
    if file.first_row is not None:
        to_picture = translation(np.array([0, file.first_row]))
    elif file.picture_size:
        zoomed = similarity(tags.digital_zoom, 0, centre(size), centre(size))
        to_picture = stretched(size, file.picture_size) @ zoomed
    return Hints(
        picture_size=file.picture_size,
        to_picture=to_picture,
        guess=None if own_photo else _by_lenses(tags, size, scene, zoom=not file.is_radiometric),
        own_photo=own_photo,
        stored=thermal.transform if own_photo else None,
        on_ground=_by_ground(file.ground, scene.ground, name, scene.name),
    )


def _by_lenses(tags: Exif, size: Size, scene: Scene, *, zoom: bool) -> Array | None:
    """A focal length as on film says how much a picture's diagonal spans. Counts have no zoom."""
    theirs, seen = Exif.parse(scene.metadata.exif), (scene.pixels.shape[0], scene.pixels.shape[1])
    infrared = tags.film_focal_length * (tags.digital_zoom if zoom else 1) * np.hypot(*size)
    visible = theirs.film_focal_length * theirs.digital_zoom * np.hypot(*seen)
    return (
        similarity(visible / infrared, 0, centre(size), centre(seen))
        if infrared * visible
        else None
    )


def _by_ground(
    ir: Georeference | None, visible: Georeference | None, ir_name: str, visible_name: str
) -> Array | None:
    if not ir or not visible or ir.to_ground is None or visible.to_ground is None:
        return None
    if ir.system != visible.system:
        warn(
            f"{ir_name}: is not in the coordinate system of {visible_name}, so their positions "
            "are not used to align them",
            "reproject one of them, as with gdalwarp",
        )
        return None
    # Rounding drops the last digits of coordinates in the millions, so equal grids stay equal.
    return np.asarray(np.linalg.solve(visible.to_ground, ir.to_ground).round(9))
