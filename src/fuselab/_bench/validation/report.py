"""A validation's files."""

import json
from pathlib import Path

import msgspec

from ..._core.text import for_json
from ..._io.output import Drafts
from ..._io.sheet import contact_sheet
from ..._io.write import write_image
from ..._version import __version__
from ..cases import TITLES
from ..scenes import Scene
from .figures import draw_sweeps, draw_trends
from .result import Scores, ValidationResult
from .scene import Trial

_VERSION = 1
_SCORES, _CASES, _TRENDS, _SWEEPS = "validation.json", "cases.png", "trends.png", "sweeps.png"


def file_names(trial: Trial) -> list[str]:
    return [_SCORES, _CASES, _TRENDS, *([_SWEEPS] if trial.sweep else [])]


def write_report(
    drafts: Drafts,
    folder: Path,
    result: ValidationResult,
    trial: Trial,
    scenes: list[Scene],
    sample: Scene,
    lower_is_better: set[str],
) -> None:
    contents = {_SCORES: _as_json(result, trial, scenes).encode(), _TRENDS: draw_trends(result)}
    if trial.sweep:
        contents[_SWEEPS] = draw_sweeps(result, lower_is_better)
    for name, content in contents.items():
        drafts.write_bytes(folder / name, content)
    ir, visible = pair = trial.pair(sample)
    cases = {TITLES[case]: image for case, image in trial.cases(sample, pair).items()}
    sheet = contact_sheet({"Infrared": ir, "Visible": visible, **cases}, columns=3)
    write_image(drafts, folder / _CASES, sheet)


def _as_json(result: ValidationResult, trial: Trial, scenes: list[Scene]) -> str:
    tried: dict[tuple[str, float], Scores] = {
        (case, trial.strength(case)): scores for case, scores in result.scores.items()
    }
    for case, sweep in result.sweeps.items():
        tried |= {(case, strength): scores for strength, scores in sweep.items()}
    settings = {name: getattr(trial, name) for name in ("seed", "data_range", "crop_border")}
    document = {
        "version": _VERSION,
        "fuselab": __version__,
        "convention": trial.convention,
        "parameters": msgspec.structs.asdict(trial.options) | settings,
        "rates": result.rates,
        "problems": result.problems,
        "results": [
            {
                "file": str(scene.sources[0]),
                "scene": scene.name,
                "case": case,
                "strength": strength,
                "scores": {name: for_json(values[index]) for name, values in scores.items()},
            }
            for index, scene in enumerate(scenes)
            for (case, strength), scores in tried.items()
        ],
    }
    return json.dumps(document, indent=1)
