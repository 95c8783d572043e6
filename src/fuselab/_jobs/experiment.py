"""What sums up a specimen's results: a table of them, and where a mosaic's tiles lie."""

import csv
import io
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec
import numpy as np

from .._core.errors import warn
from .._core.text import for_spreadsheet

TABLE, TILES = "results.csv", "TileConfiguration.txt"
_TABLE_VERSION = 1
_COLUMNS = "result,well,field,x_um,y_um,best_slice,slices,focus_at_end,version"
_TOUCHING = 1.05  # of a tile's side


class Imaged(msgspec.Struct, frozen=True, kw_only=True):
    """One result of a specimen. Pairs are ``(x, y)``, and lengths are in micrometres."""

    file: str
    well: str = ""
    field: str = ""
    origin: tuple[float, float] | None
    pixel_size: tuple[float, float] | None
    size: tuple[int, int]
    best_slice: int
    slices: int


def table(results: Sequence[Imaged]) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(_COLUMNS.split(","))
    for result in results:
        names = map(for_spreadsheet, (result.file, result.well, result.field))
        place = [round(value, 3) for value in result.origin] if result.origin else ["", ""]
        at_end = "yes" if result.best_slice in (0, result.slices - 1) else "no"
        writer.writerow([*names, *place, result.best_slice, result.slices, at_end, _TABLE_VERSION])
    return text.getvalue().encode("utf-8-sig", "replace")


def mosaics(results: Sequence[Imaged]) -> Iterator[list[Imaged]]:
    """The sets of results that touch on the stage. Two at one place are no tiles of one picture."""
    for kind in dict.fromkeys((r.pixel_size, r.size, r.well) for r in results if r.pixel_size):
        tiles = [r for r in results if r.origin and (r.pixel_size, r.size, r.well) == kind]
        if len(tiles) < 2:
            continue
        # These are slow to import, and most runs have no mosaic.
        from scipy.sparse import coo_array, csgraph
        from scipy.spatial import KDTree

        places = np.array([tile.origin for tile in tiles]) / np.multiply(kind[0], kind[1])
        pairs = KDTree(places).query_pairs(_TOUCHING, p=np.inf, output_type="ndarray")
        touching = coo_array((np.ones(len(pairs)), pairs.T), shape=(len(tiles),) * 2)
        count, labels = csgraph.connected_components(touching, directed=False)
        for label in range(count):
            members = [tiles[index] for index in np.flatnonzero(labels == label)]
            if len({tile.origin for tile in members}) == len(members) > 1:
                yield members


def tile_configuration(tiles: Sequence[Imaged]) -> bytes:
    """As Fiji's Grid/Collection stitching reads it: each tile's corner, in pixels."""
    places = np.array([tile.origin for tile in tiles])
    corners = (places - places.min(axis=0)) / tiles[0].pixel_size
    lines = [f"{t.file}; ; ({x:.2f}, {y:.2f})" for t, (x, y) in zip(tiles, corners, strict=True)]
    return "\n".join(["dim = 2", "", *lines, ""]).encode("utf-8", "replace")


def tile_files(folder: Path, results: Sequence[Imaged]) -> dict[Path, bytes]:
    """The first mosaic gets the name that Fiji offers, unless another one's file has it."""
    files: dict[Path, bytes] = {}
    for tiles in mosaics(results):
        if any(";" in tile.file or not tile.file.isprintable() for tile in tiles):
            warn(f"{tiles[0].file}: Fiji cannot list a tile of such a name, so there is no {TILES}")
            continue
        path, first = folder / TILES, f"\n{tiles[0].file};".encode("utf-8", "replace")
        if path in files or (path.is_file() and first not in path.read_bytes()):
            path = folder / f"{Path(tiles[0].file).stem}-{TILES}"
        files[path] = tile_configuration(tiles)
    return files
