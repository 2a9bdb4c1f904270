"""One dataset's predictions to its results."""

from __future__ import annotations

from reportgen.evaluate import comparisons, profile
from reportgen.evaluate.curves import leads
from reportgen.evaluate.findings import findings
from reportgen.evaluate.model import evaluate_model
from reportgen.evaluate.study import Study
from reportgen.results import DatasetResult
from reportgen.splits import summarise


def evaluate_dataset(study: Study) -> DatasetResult:
    dataset = study.dataset
    described = study.spec.datasets[dataset.name]
    models = {model.name: evaluate_model(study, model) for model in study.models}
    rocs = {
        name: model.curves.roc for name, model in models.items() if model.curves and model.kind != "baseline"
    }
    result = DatasetResult(
        task=dataset.task.name,
        description=described.description,
        rows=len(dataset),
        rows_dropped=dataset.rows_dropped,
        sha256=dataset.sha256,
        sources=list(dataset.sources),
        target=profile.target_profile(dataset, described.unit),
        labels=list(dataset.labels),
        positive=None if dataset.positive is None else dataset.labels[dataset.positive],
        columns=dict(dataset.kinds),
        column_profiles=profile.column_profiles(dataset),
        left_out=dict(dataset.left_out),
        weighted=dataset.weights is not None,
        notes=list(dataset.notes),
        split=summarise(dataset, study.split),
        metrics={metric.name: profile.metric_info(metric, dataset.task) for metric in study.metrics},
        leader=comparisons.leader(study, models),
        ranking=comparisons.ranking(study, models),
        models=models,
        comparisons=comparisons.comparisons(study, models),
        leads=leads(rocs),
        findings=[],
    )
    return result.model_copy(update={"findings": findings(study, result)})
