"""The spec's keys. Their descriptions feed `reportgen schema`."""

from __future__ import annotations

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

Text = str
"""A label, column name or title, taken as it was typed: `010`, `1.10` and `true` stay those characters."""
Format = Literal["html", "pdf", "md", "predictions", "json"]
Balance = Literal["none", "class_weight", "oversample", "undersample", "smote"]
Section = Literal[
    "contents", "data", "comparison", "models", "glossary", "methods", "checklist", "provenance", "sign_off"
]


class Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class SplitSpec(Part):
    strategy: Literal["holdout", "kfold", "leave_one_out", "time", "predefined", "none"] | None = None
    test: float | None = None
    validation: float | None = None
    folds: int | None = None
    repeats: int = 1
    test_from: Text | None = None
    gap: int = 0
    column: Text | None = None
    stratify: bool | None = None
    shuffle: bool = True


class GroupSpec(Part):
    column: Text
    pattern: Text | None = None


class PathsSpec(Part):
    train: Text | None = None
    validation: Text | None = None
    test: Text


class ReadingSpec(Part):
    """How to read a file, where detection cannot know."""

    columns: list[Text] | None = None
    skip_rows: int | None = None
    sheet: Text | None = None
    separator: Text | None = None
    decimal: Literal[".", ","] | None = None
    encoding: Text | None = None
    date_format: Text | None = None


class DatasetSpec(ReadingSpec):
    path: Text | PathsSpec | None = None
    builtin: Literal["iris", "wine", "breast_cancer", "digits", "diabetes"] | None = None
    description: Text | None = None
    target: Text | None = None
    unit: Text | None = None
    task: Literal["binary", "multiclass", "regression"] | None = None
    positive: Text | None = None
    labels: list[Text] | None = None
    relabel: dict[Text, Text] = {}
    features: list[Text] | None = None
    drop: list[Text] = []
    categorical: list[Text] = []
    text: list[Text] = []
    id: Text | None = None
    group: GroupSpec | None = None
    time: Text | None = None
    weight: Text | None = None
    slices: list[Text] = []
    missing: list[Text] | dict[Text, list[Text]] = []
    drop_incomplete: bool = False
    split: SplitSpec | None = None


class TuningSpec(Part):
    metric: Text | None = None
    using: Literal["validation", "test"] = "validation"
    folds: int = 5
    search: Literal["grid", "random"] = "grid"
    trials: int = 20
    select: Literal["best", "one_se"] = "best"
    refit: bool = True


class PreprocessSpec(Part):
    impute: Literal["median", "mean", "most_frequent", "none"] = "median"
    scale: bool = True
    polynomial: int = 1
    pca: int | float | None = None


class Limits(Part):
    min: float | None = None
    max: float | None = None


class ThresholdSpec(Part):
    maximize: Text | None = None
    minimize: Text | None = None
    subject_to: dict[Text, Limits] = {}


class PredictionsSpec(ReadingSpec):
    score: Text | None = None
    label: Text | None = None
    scores: dict[Text, Text] | None = None
    value: Text | None = None
    path: Text | None = None
    id: Text | None = None


class ModelSpec(Part):
    type: Text | None = None
    params: dict[str, Any] = {}
    grid: list[dict[str, list[Any]]] = []
    preprocess: PreprocessSpec | Literal["none"] = PreprocessSpec()
    balance: Balance = "none"
    calibrate: Literal["none", "sigmoid", "isotonic"] = "none"
    threshold: float | ThresholdSpec | None = None
    seeds: int = 1
    datasets: list[Text] | None = None
    predictions: PredictionsSpec | None = None


class MetricSpec(Part):
    name: Text
    type: Text | None = None
    needs: Literal["labels", "scores", "probabilities", "values"] | None = None
    better: Literal["higher", "lower"] | None = None
    parameters: dict[str, Any] = {}


class CompareSpec(Part):
    against: Text


class RequirementSpec(Limits):
    metric: Text | None = None
    model: Text | None = None
    dataset: Text | None = None
    bound: bool = False
    slices: Literal["each"] | list[Text] | None = None
    beats: Text | None = None
    no_findings: list[Text] | None = None


class AcknowledgementSpec(Part):
    code: Text
    reason: Text
    dataset: Text | None = None
    model: Text | None = None
    column: Text | None = None


class DiagnosticsSpec(Part):
    importance: bool = False
    learning_curve: bool = False


class ReportSpec(Part):
    formats: list[Format] = ["html", "pdf"]
    page: Literal["A4", "Letter"] = "A4"
    authors: list[Text] = []
    logo: Text | None = None
    templates: Text | None = None
    sections: dict[Text, Text] = {}
    include: list[Section] | None = None


class Spec(Part):
    title: Text | None = None
    description: Text | None = None
    seed: int = 0
    datasets: dict[Text, DatasetSpec]
    split: SplitSpec = SplitSpec()
    tuning: TuningSpec = TuningSpec()
    models: dict[Text, ModelSpec]
    baseline: bool = True
    metrics: list[MetricSpec] = []
    confidence: float = Field(default=0.95, gt=0, lt=1)
    compare: CompareSpec | None = None
    requirements: list[RequirementSpec] = []
    acknowledge: list[AcknowledgementSpec] = []
    diagnostics: DiagnosticsSpec = DiagnosticsSpec()
    report: ReportSpec = ReportSpec()

    def split_of(self, dataset: str) -> SplitSpec:
        return self.datasets[dataset].split or self.split
