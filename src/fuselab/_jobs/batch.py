"""One job for each stack in some folders."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Self

import msgspec
from natsort import natsorted

from .._core.errors import FuselabError, Wording, python_wording, warn
from .._core.work import Progress, no_progress
from .._io.find import preferring_raw
from .._io.frame import NoStackError
from .._io.output import Drafts, check_folder
from .._io.plate import Field
from .._stack.settings import ALL_FRAMES, StackSettings
from .cluster import on_cluster
from .experiment import TABLE, Imaged, table, tile_files
from .groups import RECORDS, Group, find_groups
from .job import PASSED_OVER, Job, Outcome
from .listing import listing
from .plates import plate_name
from .processes import in_processes
from .runner import Mapper, run_jobs, sole_writer
from .stack_files import plan_files, stack_files
from .stack_outputs import StackOutputs

_MANY_FIELDS = 24  # fewer do not repay the start of a process


@dataclass(frozen=True)
class Batch:
    """Folders of stacks, to be stacked into the folder ``outputs.image``.

    Attributes:
        gap: The seconds that end a stack, if what the frames show is not to decide.
        pattern: What the parts of a plate's file names mean.
    """

    folders: Sequence[Path]
    settings: StackSettings
    outputs: StackOutputs
    suffix: str = ".tif"
    gap: float | None = None
    pattern: str | None = None
    overwrite: bool = False
    wording: Wording = python_wording

    @property
    def written(self) -> list[Path]:
        return [self.outputs.image, *self.outputs.folders]

    @property
    def records(self) -> Path:
        return self.outputs.image / RECORDS

    def checked(self) -> Self:
        """Refuse bad settings and outputs now. The settings' own files get absolute paths."""
        self.settings.check()
        _check_gap(self.gap)
        self.outputs.in_batch("NAME", self.suffix).check_formats(self.settings)
        for folder in self.written:
            check_folder(folder)
        return replace(self, settings=self.settings.with_absolute_files())

    def groups(self) -> list[Group]:
        return _named_groups(self.folders, self.settings, self.written, self.gap, self.pattern)

    def run(
        self,
        groups: Sequence[Group],
        inputs: Collection[Path],
        mapper: Mapper = map,
        progress: Progress = no_progress,
    ) -> Iterator[Outcome]:
        """Only aligning shows that a group holds several poses. Each is then a job of its own."""
        files = {group.name: group.files for group in groups}
        jobs = [
            _job(group, self.settings, self.outputs.in_batch(group.name, self.suffix), progress)
            for group in groups
        ]
        poses = []
        for outcome in self.run_jobs(jobs, inputs, mapper):
            if isinstance(outcome.value, list):
                own = files[outcome.name]
                poses += [
                    Group(f"{outcome.name}-pose-{number}", tuple(own[index] for index in pose))
                    for number, pose in enumerate(outcome.value, start=1)
                ]
            else:
                yield outcome
        if poses:
            yield from self.run(poses, inputs, mapper, progress)

    def run_jobs(
        self, jobs: list[Job], inputs: Collection[Path], mapper: Mapper = map
    ) -> Iterator[Outcome]:
        return run_jobs(
            jobs,
            self.records,
            inputs=inputs,
            overwrite=self.overwrite,
            mapper=mapper,
            wording=self.wording,
        )


def stack_batch(
    batch: Batch, scheduler: str | None = None, progress: Progress = no_progress
) -> Iterator[Outcome]:
    """Stack everything, on a cluster if one is named.

    Here the stacks take turns: each uses every core, and several would multiply the memory.
    Only a plate's many small fields each get a core.
    """
    mapper: Mapper = map
    if scheduler:
        mapper, progress, batch = on_cluster(scheduler), no_progress, _absolute(batch)
    batch = batch.checked()
    groups = batch.groups()
    if not scheduler and sum(isinstance(group.files, Field) for group in groups) >= _MANY_FIELDS:
        mapper, progress = in_processes, no_progress
    inputs = {file for group in groups for file in group.files}

    def outcomes() -> Iterator[Outcome]:
        with sole_writer(batch.records):
            imaged: dict[str, list[Imaged]] = {}
            for outcome in batch.run(groups, inputs, mapper, progress):
                if isinstance(outcome.value, dict):
                    imaged[outcome.name] = msgspec.convert(outcome.value["imaged"], list[Imaged])
                yield without_particulars(outcome)
            results = [each for name in natsorted(imaged) for each in imaged[name]]
            for outcome in batch.run_jobs(_summaries(batch.outputs.image, results), inputs):
                if outcome.error:
                    yield outcome

    return outcomes()


def without_particulars(outcome: Outcome) -> Outcome:
    """A specimen's are for the table of results, and not to be shown."""
    if isinstance(outcome.value, dict):
        return msgspec.structs.replace(outcome, value=outcome.value["said"])
    return outcome


def _summaries(folder: Path, results: list[Imaged]) -> list[Job]:
    """Each file is a job, so that it is replaced only if it is as a batch left it."""
    files = {folder / TABLE: table(results), **tile_files(folder, results)} if results else {}
    return [
        Job(
            name=path.name,
            work=partial(Drafts.write_bytes, path=path, content=data),
            settings=data.hex(),
            outputs=(path,),
            sums_up=True,
        )
        for path, data in files.items()
    ]


def plan_batch(
    folders: Sequence[Path],
    settings: StackSettings,
    written: list[Path],
    gap: float | None,
    pattern: str | None,
    progress: Progress,
) -> list[str]:
    """The lines that say what ``stack_batch`` would do with each stack."""
    settings.check()
    _check_gap(gap)
    lines = []
    for group in _named_groups(folders, settings, written, gap, pattern):
        own = settings if group.position is None else settings.but(position=group.position)
        try:
            if group.problem:
                raise group.problem
            lines += [f"{group.name}: {line}" for line in plan_files(group.files, own, progress)]
        except FuselabError as error:
            lines.append(f"{group.name}: would fail: {error.cause}")
    return lines


def _check_gap(gap: float | None) -> None:
    if gap is not None and not gap > 0:
        raise FuselabError(f"the gap must be a positive number of seconds, not {gap}")


def _named_groups(
    folders: Sequence[Path],
    settings: StackSettings,
    written: list[Path],
    gap: float | None,
    pattern: str | None,
) -> list[Group]:
    """The stacks in all the folders, each with a name of its own."""
    skip = [*written, *settings.dark_and_flat.values()]
    with preferring_raw(settings.raw):
        groups = [
            _named_for(folder, group) if len(folders) > 1 else group
            for folder in folders
            for group in find_groups(folder, gap, skip, pattern)
            if group.position is None or settings.position in (None, group.position)
        ]
    if settings.axes and "Z" in settings.axes.upper():
        groups = [part for group in groups for part in _as_relabelled(group)]
    if not groups and not listing().grows:
        raise FuselabError(f"{folders[0]}: no file has a position {settings.position}")
    return list(_named_apart(groups))


def _named_for(folder: Path, group: Group) -> Group:
    """Every plate has the same wells, so those of several carry their plate's name."""
    if not isinstance(group.files, Field):
        return group
    return replace(group, name=f"{plate_name(folder)}-{group.name}")


def _as_relabelled(group: Group) -> list[Group]:
    """Loose pictures that make no burst are each a stack, if their colours are really slices."""
    if group.problem and group.files:
        return [Group(file.stem, (file,)) for file in group.files]
    return [group]


def _absolute(batch: Batch) -> Batch:
    """The maps' names stay as they are, being relative to the folder of results."""
    given = batch.outputs
    outputs = replace(
        given,
        image=given.image.absolute(),
        aligned=given.aligned and given.aligned.absolute(),
        steps=given.steps and given.steps.absolute(),
        slabs=given.slabs and given.slabs.absolute(),
    )
    return replace(batch, folders=[folder.absolute() for folder in batch.folders], outputs=outputs)


def _named_apart(groups: list[Group]) -> Iterator[Group]:
    """Number the repeats of a name, ignoring case as most desktop file systems do."""
    taken = {group.name.casefold() for group in groups}
    seen: set[str] = set()
    for group in groups:
        name, number = group.name, 1
        while name.casefold() in seen or (number > 1 and name.casefold() in taken):
            number += 1
            name = f"{group.name}-{number}"
        seen.add(name.casefold())
        yield replace(group, name=name)


def _job(group: Group, settings: StackSettings, outputs: StackOutputs, progress: Progress) -> Job:
    if group.position is not None:
        settings = settings.but(position=group.position)
    sources, aids = group.files, tuple(settings.aids)
    if group.zarr_parts:  # the rest of the store holds other positions, and labels that users add
        pixels, description = group.zarr_parts
        sources, aids = (pixels,), (*aids, description)
    options = settings.with_every_option(), outputs.bits, outputs.quality
    stripped = ["stripped"] if outputs.strip_metadata else []
    return Job(
        name=group.name,
        work=partial(_stack_group, group, settings, outputs, progress),
        settings=(*options, *_places(group), *stripped),
        sources=sources,
        aids=aids,
        outputs=(*outputs.files, *outputs.folders),
    )


def _places(group: Group) -> list[tuple[str, str, str]]:
    """Another pattern may sort the same files into other channels, which makes another result."""
    if not isinstance(group.files, Field) or len(group.files.slice_counts) == 1:
        return []
    return [(plane.time, plane.channel, plane.z) for plane in group.files.planes]


class _SeveralPosesError(Exception):
    pass


def _stack_group(
    group: Group, settings: StackSettings, outputs: StackOutputs, progress: Progress, drafts: Drafts
) -> str | dict[str, object] | list[list[int]]:
    """The file and what was done for it, with a specimen's particulars.

    Or, with nothing written, each pose's files by index.
    """
    if group.problem:
        raise group.problem

    def split(poses: list[list[int]]) -> None:
        if sum(map(len, poses)) == len(group.files) and settings.select == ALL_FRAMES:
            raise _SeveralPosesError(poses)

    one_field = isinstance(group.files, Field) or group.position is not None
    try:
        on_poses = None if one_field else split
        first, *others = stack_files(group.files, settings, outputs, drafts, progress, on_poses)
    except _SeveralPosesError as found:
        return list(found.args[0])
    except NoStackError as error:
        if group.position is None:
            raise
        warn(f"{error.cause}, so it is passed over", *error.remedies)
        return PASSED_OVER
    said = f"{outputs.image}; {first.done}" if first.done and not others else str(outputs.image)
    imaged = [_placed(each.imaged, group) for each in (first, *others) if each.imaged]
    return {"said": said, "imaged": msgspec.to_builtins(imaged)} if imaged else said


def _placed(imaged: Imaged, group: Group) -> Imaged:
    """In its well, which the files' names give, or the path in an OME-Zarr plate."""
    if isinstance(group.files, Field):
        well, field = group.files.place
    elif found := re.fullmatch(r"([A-Z]{1,2})/?(\d{1,2})(?:/(\w+))?", imaged.field):
        well, field = f"{found[1]}{int(found[2]):02}", found[3] or ""
    else:
        return imaged
    return msgspec.structs.replace(imaged, well=well, field=field)
