"""The order in which the decisions are made. Each correction must pass ``mismatch.Trial``."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import partial
from pathlib import PurePath

import numpy as np

from ..._align.pair import can_measure
from ..._core.arrays import size_text
from ..._core.errors import Advice, FuselabWarning
from ..._core.spool import Spool
from ..._core.work import meanwhile
from ..measure.evidence import Evidence
from ..plan import Extent, LocalMotion, Plan, Subject
from ..sensor.marks import SensorMarks
from ..settings import StackSettings
from . import members, motion
from .intruders import mask_intruders
from .light import even_out, match_exposure
from .placed import Placed
from .poses import common_area, crop_to, find_poses, nearest, poses_in
from .specimen import undo_drift
from .subject import find_subject

_PASSES = 3  # frames that are left out may have hidden others that should be


def decide(evidence: Evidence, settings: StackSettings, keep: Collection[int] = ()) -> Plan:
    """The frames to ``keep`` are used even if they do not fit."""
    warnings = []
    if settings.chosen_method.is_projection and settings.align == "auto":
        settings = settings.but(align="none")
    if settings.align != "none" and not can_measure(evidence.preview_size):
        if settings.align != "auto":
            size = size_text(evidence.shape)
            narrow = f"{evidence.name}: at {size}, is too narrow to align, so it is not"
            warnings.append(FuselabWarning(narrow))
        settings = settings.but(align="none")
    subject, why = find_subject(evidence, settings.subject, matches=settings.align != "none")
    is_bare = settings.chosen_method.is_projection and settings.align == "none"
    is_photo = subject == "photo" and not is_bare
    plan = _photo(evidence, settings, keep) if is_photo else _specimen(evidence, settings)
    for reason in dict.fromkeys(plan.left_out.values()):
        first, *others = (
            evidence.names[i] for i in sorted(plan.left_out) if plan.left_out[i] == reason
        )
        too = f"; so too for {', '.join(PurePath(name).name for name in others)}" if others else ""
        merge = [Advice("to merge the exposures, use {hdr}", hdr=True)]
        remedies = merge if reason == members.OTHER_EXPOSURE else []
        warnings.append(FuselabWarning(f"{first}: {reason}, so it is left out{too}", *remedies))
    return replace(
        plan,
        subject=subject,
        sharpest=max(plan.kept, key=evidence.detail.__getitem__),
        blank=_blank(evidence, subject, settings),
        reasons={"subject": why, **plan.reasons},
        warnings=(*warnings, *plan.warnings),
    )


def _blank(evidence: Evidence, subject: Subject, settings: StackSettings) -> Spool | None:
    """A published method keeps its published result, unless the frames are aligned for it."""
    is_aligned = subject == "photo" and settings.align != "none"
    counts = is_aligned or settings.chosen_method.matches_exposure
    return evidence.blank if counts and len(evidence.blank) else None


def _specimen(evidence: Evidence, settings: StackSettings) -> Plan:
    frames, align = list(range(len(evidence))), settings.align
    reference = len(frames) // 2 if settings.reference is None else int(settings.reference)
    reasons, doubt = {"alignment": "as asked", "exposure": "a specimen's light is data"}, None
    if align in ("auto", "local", "translation"):
        poses, reasons["alignment"], doubt = undo_drift(evidence, reference, insist=align != "auto")
    else:
        poses = poses_in(align, evidence, frames, reference)
    if align == "local":
        doubt = FuselabWarning(
            f"{evidence.name}: its slices show different things, so only drift is corrected"
        )
    placed = Placed(evidence, reference, poses)
    if settings.match_exposure:
        placed, reasons["exposure"] = match_exposure(placed, insist=True)
    plan = _plan("specimen", placed, {}, reasons, crop=bool(settings.crop))
    return replace(plan, warnings=(doubt,) if doubt else ())


def _photo(evidence: Evidence, settings: StackSettings, keep: Collection[int]) -> Plan:
    aligns, wanted = settings.align != "none", settings.reference
    strangers, stacks = members.strangers(evidence, wanted) if aligns else ([], ())
    left_out = {index: members.UNMATCHED for index in strangers if index not in keep}

    def leave_out(found: Mapping[int, str]) -> bool:
        found = {index: reason for index, reason in found.items() if index not in (wanted, *keep)}
        if goes := bool(found) and len(evidence) - len(left_out | found) >= 2:
            left_out.update(found)
        return goes

    def kept() -> list[int]:
        return [index for index in range(len(evidence)) if index not in left_out]

    if settings.matches_exposure:
        dark = members.too_dark(evidence, kept())
        leave_out(dict.fromkeys(dark, "is far darker than the other frames"))
    usual = members.usually_exposed(evidence, kept())
    for passes_left in reversed(range(_PASSES)):
        candidates = [index for index in usual if index not in left_out] or kept()
        reference = nearest(candidates, len(evidence) // 2) if wanted is None else int(wanted)
        posed, reasons = _posed(evidence, settings, kept(), reference)
        search = partial(evidence.sensor.find, posed.transforms)
        with meanwhile(search if settings.dust and aligns else SensorMarks) as found_marks:
            placed, extent = _followed(posed, settings, reasons)
            if not (passes_left and leave_out(dict(members.harmful(placed)))):
                marks = found_marks()
                break
    plan = _plan("photo", placed, left_out, reasons, crop=settings.crop is not False)
    return replace(
        plan,
        local=_local(placed, extent),
        marks=marks,
        stacks=stacks,
        neighbours=frozenset(map(frozenset, placed.tree)),
    )


def _posed(
    evidence: Evidence, settings: StackSettings, frames: list[int], reference: int
) -> tuple[Placed, dict[str, str]]:
    central = "it is nearest the middle, of those with the usual exposure"
    reasons = {"reference": central if settings.reference is None else "as asked"}
    still = Placed(evidence, reference, dict.fromkeys(frames, np.eye(3)))
    placed = _posed_and_lit(still, settings, reasons)
    if placed.shading:  # it may have hidden how much a richer motion helps
        placed = _posed_and_lit(placed, settings, reasons)
    return placed, reasons


def _followed(
    placed: Placed, settings: StackSettings, reasons: dict[str, str]
) -> tuple[Placed, Extent | None]:
    if not placed.can_compare:
        return placed, None
    extent = None
    if settings.align in ("auto", "local"):
        extent, reasons["local motion"] = motion.find_extent(
            placed, insist=settings.align == "local"
        )
    return _finished(placed, extent, settings), extent


def _posed_and_lit(lit: Placed, settings: StackSettings, reasons: dict[str, str]) -> Placed:
    poses, reasons["alignment"] = find_poses(lit, settings.align)
    placed = Placed(lit.evidence, lit.reference, poses)
    if settings.matches_exposure:
        placed, reasons["exposure"] = match_exposure(placed, insist=bool(settings.match_exposure))
        if placed.can_compare:
            placed, reasons["uneven light"] = even_out(placed)
    return placed


def _finished(placed: Placed, extent: Extent | None, settings: StackSettings) -> Placed:
    if extent == "all over":  # flow that is taken on trust would squeeze an intruder out of sight
        placed = mask_intruders(placed)
    if extent:
        placed = motion.follow(placed, extent, insist=settings.align == "local")
    is_plain = settings.align == "none" and not settings.matches_exposure
    return placed if is_plain else mask_intruders(placed)


def _local(placed: Placed, extent: Extent | None) -> LocalMotion | None:
    if not extent or not placed.fields:
        return None
    return LocalMotion(placed.fields, placed.evidence.factor, extent)


def _plan(
    subject: Subject,
    placed: Placed,
    left_out: Mapping[int, str],
    reasons: dict[str, str],
    *,
    crop: bool,
) -> Plan:
    evidence, poses = placed.evidence, dict(placed.transforms)
    every, unchanged = range(len(evidence)), np.ones(evidence.shape[2:] or 1)
    return Plan(
        subject=subject,
        size=evidence.shape[:2],
        reference=placed.reference,
        transforms=tuple(poses.get(index, np.eye(3)) for index in every),
        gains=tuple(placed.gains.get(index, unchanged) for index in every),
        left_out=left_out,
        crop=crop_to(evidence, poses) if crop else common_area(evidence.shape, {}),
        shading=placed.shading,
        hidden=placed.hidden,
        shrink=evidence.factor * evidence.shrink,
        reasons=reasons,
    )


def complete(
    plan: Plan, evidence: Evidence, settings: StackSettings, extent: Extent | None
) -> Plan:
    """The plan of a retouch file that holds no maps, with those worked out from the rest."""
    blank = _blank(evidence, plan.subject, settings)
    plan = replace(plan, blank=blank, shrink=evidence.factor * evidence.shrink)
    placed = Placed.by(plan, evidence)
    if plan.subject == "specimen" or not placed.can_compare:
        return plan
    if settings.matches_exposure:
        placed, _ = even_out(placed)
    placed = _finished(placed, extent, settings)
    return replace(plan, shading=placed.shading, hidden=placed.hidden, local=_local(placed, extent))
