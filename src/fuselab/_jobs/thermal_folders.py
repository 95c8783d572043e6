"""One job for each pair of an infrared folder and a visible one."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from .._align.rig import Rig, read_rig
from .._core.arrays import Array, size_text
from .._core.errors import FuselabError, Wording, warnings_to
from .._core.work import Progress, no_progress, reporting
from .._io.find import IMAGE_SUFFIXES
from .._io.output import Drafts, check_folder
from .._io.pairs import pair_folders
from .._io.read import read_header, read_image
from .._io.write import output_format
from .._thermal.registration import SAMPLED_PAIRS, find_rig, warn_if_unsure
from .._thermal.settings import ThermalSettings
from .groups import RECORDS
from .job import Job, Outcome
from .processes import in_processes
from .release_1 import paths_text, thermal_settings_text
from .runner import Mapper, run_jobs
from .thermal_files import ThermalOutputs, thermal_files

_WORTH_PROCESSES = 50  # fewer pairs are done before a worker has started
_Pair = tuple[Path, ...]
_Sizes = tuple[tuple[int, ...], ...]


def thermal_folders(
    ir: Path,
    visible: Path,
    settings: ThermalSettings,
    outputs: ThermalOutputs,
    *,
    suffix: str | None,
    overwrite: bool,
    wording: Wording,
    progress: Progress = no_progress,
) -> tuple[list[str], Iterator[Outcome]]:
    """A line for each file that cannot be paired, and the pairs' outcomes as they end."""
    folder, pairing = outputs.fused, pair_folders([ir, visible])
    pairs = list(pairing.files.values())
    if not pairs:
        raise FuselabError(f"{ir}: no file pairs with one in {visible} ({pairing.problems[0]})")
    drafts = Drafts(overwrite=overwrite, inputs=[file for pair in pairs for file in pair])
    outputs.check(drafts, settings, folder=True)
    check_folder(folder)
    if folder.exists() and any(folder.samefile(source) for source in (ir, visible)):
        raise FuselabError(f"{folder}: is also an input", "choose another folder for the results")
    if suffix:
        output_format(folder / f"NAME{suffix}")
    if rig := _shared_rig(pairs, settings, str(ir), outputs.transform is not None, progress):
        with drafts:
            outputs.save_rig(drafts, rig)
        settings = replace(settings, transform=rig, align=None, points=None)
    jobs = [
        _job(name, pair, settings, folder / f"{name}{suffix or _own_suffix(pair)}", outputs.quality)
        for name, pair in pairing.files.items()
    ]
    mapper: Mapper = in_processes if len(jobs) >= _WORTH_PROCESSES else map
    outcomes = run_jobs(jobs, folder / RECORDS, overwrite=overwrite, mapper=mapper, wording=wording)
    return pairing.problems, reporting(outcomes, "Fusing", len(jobs), progress)


def _own_suffix(pair: _Pair) -> str:
    return suffix if (suffix := pair[1].suffix.lower()) in IMAGE_SUFFIXES else ".tif"


def _shared_rig(
    pairs: Sequence[_Pair], settings: ThermalSettings, name: str, to_save: bool, progress: Progress
) -> Rig | None:
    """Unless the user speaks of one rig, the pairs may be unrelated, and each finds its own."""
    if isinstance(settings.transform, Path):
        return warn_if_unsure(read_rig(settings.transform), str(settings.transform))
    if settings.points is None and not to_save:
        return None
    sizes = _sizes(pairs)
    if not sizes:
        raise FuselabError(f"{name}: no pair can be read, so there is nothing to align")
    ((usual, _),) = Counter(sizes.values()).most_common(1)
    for pair, own in sizes.items():
        if own != usual and settings.points is None:
            raise FuselabError(
                f"{pair[0]}: this pair is {' and '.join(map(size_text, own))}, but others are "
                f"{' and '.join(map(size_text, usual))}",
                "save a transform from one rig's pairs",
            )
    return find_rig(settings, usual[0], usual[1], _sample(list(sizes), progress), name)


def _sizes(pairs: Sequence[_Pair]) -> dict[_Pair, _Sizes]:
    sizes = {}
    for pair in pairs:
        with suppress(FuselabError):  # the pair's own job names the fault
            sizes[pair] = tuple(read_header(file).shape[:2] for file in pair)
    return sizes


def _sample(pairs: list[_Pair], progress: Progress) -> Iterator[tuple[Array, Array]]:
    count = min(SAMPLED_PAIRS, len(pairs))
    for index in reporting(range(count), "Sampling", count, progress):
        ir, visible = pairs[(2 * index + 1) * len(pairs) // (2 * count)]
        try:
            with warnings_to(lambda _: None):
                images = read_image(ir), read_image(visible)
        except FuselabError:  # here too, the job reports it
            continue
        yield images


def _job(name: str, pair: _Pair, settings: ThermalSettings, output: Path, quality: int) -> Job:
    rig = settings.transform
    described = replace(settings, transform=None)
    matrix = rig.matrix.tolist() if isinstance(rig, Rig) else None
    outputs = ThermalOutputs(fused=output, quality=quality)
    return Job(
        name=name,
        work=partial(thermal_files, pair[0], pair[1], settings, outputs),
        settings=(described, matrix, quality),
        sources=pair,
        outputs=(output,),
        release_1_settings=(
            f"({thermal_settings_text(described)}, {matrix}, {quality}, {paths_text(pair)})"
        ),
    )
