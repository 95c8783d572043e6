"""One job for each pair of an infrared folder and a visible one, or of a drone's card."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import msgspec

from .._align.rig import Rig, read_rig
from .._core.arrays import Array, size_text
from .._core.errors import FuselabError, Wording, warnings_to
from .._core.work import Progress, no_progress, reporting
from .._io import dji
from .._io.card import pair_card, pair_shots
from .._io.exif import Exif
from .._io.find import IMAGE_SUFFIXES
from .._io.output import Drafts, check_folder
from .._io.pairs import Pairing, pair_folders, pictures_in
from .._io.read import read_header, read_tags
from .._io.thermal import infrared_size
from .._io.write import output_format
from .._thermal.registration import SAMPLED_PAIRS, find_rig, warn_if_unsure
from .._thermal.report.page import Report
from .._thermal.report.shot import Shot
from .._thermal.settings import ThermalSettings
from .._thermal.sources import Sources, open_sources
from .groups import RECORDS
from .job import Job, Outcome, digest
from .kept_rig import KeptRig, kept_rig
from .ledger import Ledger
from .processes import in_processes
from .runner import Mapper, check_replaceable, run_jobs, sole_writer
from .thermal_files import ReportRequest, ThermalOutputs, thermal_files

_WORTH_PROCESSES = 50  # fewer pairs are done before a worker has started
_SHOTS = "shots"
_FOCAL_LENGTH_AND_ZOOM = (37386, 41988, 41989)
_Pair = tuple[Path, ...]
"""The infrared file and the visible one, or a thermal file with its own photo or none."""
_Sizes = tuple[tuple[int, ...], ...]


def thermal_folders(
    ir: Path,
    visible: Path | None,
    settings: ThermalSettings,
    outputs: ThermalOutputs,
    *,
    suffix: str | None,
    overwrite: bool,
    wording: Wording,
    progress: Progress = no_progress,
) -> tuple[list[str], Iterator[Outcome]]:
    """A line for each file that cannot be paired, and the pairs' outcomes as they end.

    Without ``visible``, ``ir`` is a folder from a camera's card, with files of both kinds.
    """
    folder, pairing = outputs.fused, _pairing(ir, visible) if visible else pair_card(ir)
    assert folder
    pairs = list(pairing.files.values())
    drafts = Drafts(overwrite=overwrite, inputs=[file for pair in pairs for file in pair])
    outputs.check(drafts, settings, folder=True)
    for made in filter(None, (folder, outputs.temperatures)):
        check_folder(made)
        if made.exists() and any(made.samefile(source) for source in (ir, visible or ir)):
            raise FuselabError(f"{made}: is also an input", "choose another folder for the results")
    if suffix:
        output_format(folder / f"NAME{suffix}")
    shared = _shared_rig(pairs, settings, str(ir), outputs.transform is not None, progress)
    records, names = folder / RECORDS, {pair: name for name, pair in pairing.files.items()}
    aids = [file for file in (settings.transform, settings.points) if isinstance(file, Path)]

    def job(pair: _Pair, rig: Rig | None = None, kept: KeptRig | None = None) -> Job:
        name = names[pair]
        own = replace(
            outputs,
            fused=folder / f"{name}{suffix or _own_suffix(pair)}",
            transform=None,
            temperatures=outputs.temperatures and outputs.temperatures / f"{name}.tif",
            shot=records / _SHOTS / f"{digest(name)[:16]}.shot" if outputs.report else None,
        )
        return _job(name, pair, settings, rig, own, kept)

    def done_before(pair: _Pair) -> Outcome | None:
        return None if overwrite else Ledger(job(pair), records).done_before

    def outcomes() -> Iterator[Outcome]:
        with sole_writer(records):
            if outputs.report and not overwrite:
                check_replaceable(_report_job(outputs.report, "", [], {}), records)
            rigs: dict[_Pair, KeptRig] = {}
            if shared:
                with drafts:
                    outputs.save_rig(drafts, shared)
            elif visible is None:
                rigs = _flight_rigs(pairs, settings, done_before, progress)
            jobs = [job(p, rigs[p].rig, rigs[p]) if p in rigs else job(p, shared) for p in pairs]
            mapper: Mapper = in_processes if len(jobs) >= _WORTH_PROCESSES else map
            ending = run_jobs(
                jobs, records, inputs=aids, overwrite=overwrite, mapper=mapper, wording=wording
            )
            made: dict[str, Outcome] = {}
            for outcome in reporting(ending, "Fusing", len(jobs), progress):
                made[outcome.name] = outcome
                yield outcome
            if outputs.report:
                report = _report_job(outputs.report, ir.absolute().name, jobs, made)
                inputs = [*aids, *(file for pair in pairs for file in pair)]
                ended = run_jobs(
                    [report], records, inputs=inputs, overwrite=overwrite, wording=wording
                )
                yield from (outcome for outcome in ended if outcome.error)

    return pairing.problems, outcomes()


def _report_job(
    request: ReportRequest, title: str, jobs: list[Job], made: dict[str, Outcome]
) -> Job:
    """Each pair's job has left its part as its last output."""
    parts = [job.outputs[-1] for job in jobs if not made[job.name].error]
    missing = [job.name for job in jobs if made[job.name].error]

    def shot(place: int) -> Shot:
        return msgspec.msgpack.decode(parts[place].read_bytes(), type=Shot)

    def write(drafts: Drafts) -> None:
        summaries = [shot(place).summary for place in range(len(parts))]
        report = Report(title, request.notes, summaries, shot, missing)
        with drafts.create(request.path) as temporary:
            report.write_page(temporary)
        drafts.write_bytes(request.table, report.table())

    return Job(
        name=f"report {request.path.name}",
        work=write,
        settings=(title, request.notes, [(job.name, made[job.name].fingerprint) for job in jobs]),
        outputs=(request.path, request.table),
        sums_up=True,
    )


def _pairing(ir: Path, visible: Path) -> Pairing:
    """By name, or else as a card's files that were sorted into two folders."""
    by_name = pair_folders([ir, visible], grids=True)
    if by_name.files:
        return by_name
    by_shot = pair_shots([*pictures_in(ir), *pictures_in(visible)])
    folders = {tuple(file.parent for file in pair) for pair in by_shot.files.values()}
    if folders != {(ir, visible)}:
        raise FuselabError(f"{ir}: no file pairs with one in {visible} ({by_name.problems[0]})")
    return by_shot


def _own_suffix(pair: _Pair) -> str:
    return suffix if (suffix := pair[-1].suffix.lower()) in IMAGE_SUFFIXES else ".tif"


def _shared_rig(
    pairs: Sequence[_Pair], settings: ThermalSettings, name: str, to_save: bool, progress: Progress
) -> Rig | None:
    """Unless the user speaks of one rig, the pairs may be unrelated, and each finds its own."""
    if isinstance(settings.transform, Path):
        return warn_if_unsure(read_rig(settings.transform), str(settings.transform))
    if settings.points is None and not to_save:
        return None
    sizes = _sizes(pairs)
    usual = next(iter(Counter(sizes.values()).most_common(1)), ((), 0))[0]
    for pair, own in sizes.items():
        if own != usual and settings.points is None:
            raise FuselabError(
                f"{pair[0]}: this pair is {' and '.join(map(size_text, own))}, but others are "
                f"{' and '.join(map(size_text, usual))}",
                "save a transform from one rig's pairs",
            )
    if rig := _rig([pair for pair in sizes if sizes[pair] == usual], settings, name, progress):
        return rig
    raise FuselabError(f"{name}: no pair can be read, so there is nothing to align")


def _flight_rigs(
    pairs: Sequence[_Pair],
    settings: ThermalSettings,
    done_before: Callable[[_Pair], Outcome | None],
    progress: Progress,
) -> dict[_Pair, KeptRig]:
    """One rig for all the pairs that were taken at one size and zoom, however many are added."""
    groups: dict[object, list[_Pair]] = {}
    for pair, sizes in _sizes([pair for pair in pairs if len(pair) == 2]).items():
        with suppress(FuselabError):
            tags = [Exif.parse(read_tags(file).exif).photo for file in pair]
            zoom = repr([own.get(tag) for own in tags for tag in _FOCAL_LENGTH_AND_ZOOM])
            groups.setdefault((sizes, zoom), []).append(pair)
    rigs: dict[_Pair, KeptRig] = {}
    for camera, group in groups.items():
        name = str(group[0][0])
        if len(group) > 1:
            name += f" and {len(group) - 1} more of its size and zoom"
        purpose = (camera, settings.align, settings.polarity, settings.mirror)
        values = {pair: done.value for pair in group if (done := done_before(pair))}
        if kept := kept_rig(values.values(), purpose):
            warn_if_unsure(kept.rig, name)
        else:
            # Where the records hold no rig, the pairs that it was found from give it again.
            first = [pair for pair, value in values.items() if value is None]
            rig = _rig(first, settings, name, progress) or _rig(group, settings, name, progress)
            kept = KeptRig.of(rig, purpose) if rig else None
        if kept:
            rigs |= dict.fromkeys(group, kept)
    return rigs


def _rig(
    pairs: Sequence[_Pair], settings: ThermalSettings, name: str, progress: Progress
) -> Rig | None:
    """``None`` if no pair can be read."""
    if (first := next(filter(None, (_opened(pair, settings) for pair in pairs)), None)) is None:
        return None
    sample = _sample(pairs, settings, first, progress)
    return find_rig(settings, first.heat.shape, _photo(first).shape, sample, name, first.hints)


def _sizes(pairs: Sequence[_Pair]) -> dict[_Pair, _Sizes]:
    sizes: dict[_Pair, _Sizes] = {}
    for pair in pairs:
        with suppress(FuselabError), warnings_to(lambda _: None):  # the pair's job names the fault
            if len(pair) == 2:
                sizes[pair] = infrared_size(pair[0]), read_header(pair[1]).shape[:2]
            elif sources := _opened(pair, ThermalSettings()):
                sizes[pair] = sources.heat.shape[:2], _photo(sources).shape[:2]
    return sizes


def _opened(pair: _Pair, settings: ThermalSettings) -> Sources | None:
    """``None`` if it cannot be read, or has no photo."""
    with suppress(FuselabError), warnings_to(lambda _: None):  # here too, the job reports it
        sources = open_sources(pair[0], _visible(pair), settings, to_align=True)
        return sources if sources.scene else None
    return None


def _photo(sources: Sources) -> Array:
    assert sources.scene
    return sources.scene.pixels


def _visible(pair: _Pair) -> Path | None:
    return pair[1] if len(pair) == 2 else None


def _sample(
    pairs: Sequence[_Pair], settings: ThermalSettings, readable: Sources, progress: Progress
) -> Iterator[tuple[Array, Array]]:
    count, found = min(SAMPLED_PAIRS, len(pairs)), False
    for index in reporting(range(count), "Sampling", count, progress):
        if sources := _opened(pairs[(2 * index + 1) * len(pairs) // (2 * count)], settings):
            found = True
            yield sources.heat, _photo(sources)
    if not found:
        yield readable.heat, _photo(readable)


def _job(
    name: str,
    pair: _Pair,
    settings: ThermalSettings,
    rig: Rig | None,
    outputs: ThermalOutputs,
    kept: KeptRig | None,
) -> Job:
    if rig:
        settings = replace(settings, transform=rig, align=None, points=None, mirror=False)
    described, quality = replace(settings, transform=None), outputs.quality
    matrix = (rig.matrix.tolist(), rig.lens) if rig else None
    files = tuple(filter(None, (outputs.fused, outputs.temperatures, outputs.shot)))
    gps = outputs.report and outputs.report.gps
    return Job(
        name=name,
        work=partial(_fuse, pair, settings, outputs, kept),
        settings=(described, matrix, quality, len(files), gps, dji.is_installed()),
        sources=pair,
        outputs=files,
    )


def _fuse(
    pair: _Pair,
    settings: ThermalSettings,
    outputs: ThermalOutputs,
    kept: KeptRig | None,
    drafts: Drafts,
) -> object:
    thermal_files(pair[0], _visible(pair), settings, outputs, drafts)
    return msgspec.to_builtins(kept)
