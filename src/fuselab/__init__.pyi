from . import metrics
from ._bench.api import bench
from ._bench.table import BenchResult
from ._bench.validation.api import validate
from ._bench.validation.result import ValidationResult
from ._core.errors import FuselabError, FuselabWarning
from ._core.regions import Measurement
from ._io.metadata import Metadata
from ._io.read import read
from ._io.thermal import ThermalImage, read_thermal
from ._io.write import write
from ._learn.train import TrainingResult, train
from ._score.batch import score_batch
from ._score.score import score
from ._score.targets import TargetScore, score_targets
from ._stack.fuse_stack import fuse_stack
from ._stack.project import project
from ._stack.result import StackResult
from ._thermal.pipeline import ThermalResult, fuse_thermal
from ._thermal.stream import ThermalStream
from ._version import __version__

__all__ = [
    "BenchResult",
    "FuselabError",
    "FuselabWarning",
    "Measurement",
    "Metadata",
    "StackResult",
    "TargetScore",
    "ThermalImage",
    "ThermalResult",
    "ThermalStream",
    "TrainingResult",
    "ValidationResult",
    "__version__",
    "bench",
    "fuse_stack",
    "fuse_thermal",
    "metrics",
    "project",
    "read",
    "read_thermal",
    "score",
    "score_batch",
    "score_targets",
    "train",
    "validate",
    "write",
]
