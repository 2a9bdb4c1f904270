"""The frozen records that results.json holds, and their JSON form. Every document is a view of these."""

from reportgen.analyses.calibration import Calibration
from reportgen.analyses.curves import Curves
from reportgen.analyses.importance import Importance
from reportgen.analyses.learning_curve import LearningPoint
from reportgen.analyses.loss import LossCurve
from reportgen.analyses.residuals import Histogram, Residuals
from reportgen.analyses.slices import Slice
from reportgen.analyses.sweep import ThresholdSweep
from reportgen.metrics.direction import merit
from reportgen.records import ColumnKind, Estimate, Params, rounded
from reportgen.results.claims import Claim, ClaimOutcome, Limit, decide, passes, severity, worst
from reportgen.results.dataset import (
    CheckNote,
    ColumnProfile,
    Comparison,
    DatasetResult,
    Finding,
    FoldSummary,
    Lead,
    MetricInfo,
    Outcome,
    Sizes,
    Source,
    SplitSummary,
    TargetProfile,
)
from reportgen.results.document import (
    CRITICAL,
    FORMAT,
    MeanRanks,
    Presentation,
    Provenance,
    RequirementResult,
    Results,
    Verdict,
    verdict_of,
)
from reportgen.results.files import (
    FILE_NAME,
    FILES,
    LFS_POINTER,
    PREDICTION_COLUMNS,
    PREDICTION_TEXTS,
    STAMP,
    from_json,
    load_results,
    read_stored,
    text_digest,
    to_json,
)
from reportgen.results.model import (
    ClassScores,
    ExportedFrom,
    ModelResult,
    OperatingPoint,
    SavedFile,
    Search,
    Spread,
    Trial,
)
from reportgen.results.with_analyses import WithAnalyses

__all__ = [
    "CRITICAL",
    "FILES",
    "FILE_NAME",
    "FORMAT",
    "LFS_POINTER",
    "PREDICTION_COLUMNS",
    "PREDICTION_TEXTS",
    "STAMP",
    "Calibration",
    "CheckNote",
    "Claim",
    "ClaimOutcome",
    "ClassScores",
    "ColumnKind",
    "ColumnProfile",
    "Comparison",
    "Curves",
    "DatasetResult",
    "Estimate",
    "ExportedFrom",
    "Finding",
    "FoldSummary",
    "Histogram",
    "Importance",
    "Lead",
    "LearningPoint",
    "Limit",
    "LossCurve",
    "MeanRanks",
    "MetricInfo",
    "ModelResult",
    "OperatingPoint",
    "Outcome",
    "Params",
    "Presentation",
    "Provenance",
    "RequirementResult",
    "Residuals",
    "Results",
    "SavedFile",
    "Search",
    "Sizes",
    "Slice",
    "Source",
    "SplitSummary",
    "Spread",
    "TargetProfile",
    "ThresholdSweep",
    "Trial",
    "Verdict",
    "WithAnalyses",
    "decide",
    "from_json",
    "load_results",
    "merit",
    "passes",
    "read_stored",
    "rounded",
    "severity",
    "text_digest",
    "to_json",
    "verdict_of",
    "worst",
]
