"""A validation's files."""

import json
from pathlib import Path

from ..._core.text import for_json
from ..._io.output import Drafts
from ..._io.sheet import contact_sheet
from ..._io.write import write_image
from ..._version import __version__
from ..scenes import Scene
from .figures import draw_sweeps, draw_trends
from .result import Scores, ValidationResult
from .trial import Trial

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
    contents = {
        _SCORES: _as_json(result, trial, scenes).encode(),
        _TRENDS: draw_trends(result, trial.titles),
    }
    if trial.sweep:
        contents[_SWEEPS] = draw_sweeps(result, trial.titles, lower_is_better)
    for name, content in contents.items():
        drafts.write_bytes(folder / name, content)
    panels = trial.panels(sample)
    sheet = contact_sheet(panels, columns=len(panels) // 2)
    write_image(drafts, folder / _CASES, sheet)


def _as_json(result: ValidationResult, trial: Trial, scenes: list[Scene]) -> str:
    tried: dict[tuple[str, float], Scores] = {
        (case, trial.strength(case)): scores for case, scores in result.scores.items()
    }
    for case, sweep in result.sweeps.items():
        tried |= {(case, strength): scores for strength, scores in sweep.items()}
    document = {
        "version": _VERSION,
        "fuselab": __version__,
        "convention": trial.convention,
        "parameters": trial.parameters,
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
