"""One dataset's predictions to its results."""

from __future__ import annotations

from reportgen.analyses import DatasetContext, run_analyses
from reportgen.evaluate import comparisons, profile
from reportgen.evaluate.experiment import Experiment
from reportgen.evaluate.findings import findings
from reportgen.evaluate.model import evaluate_model
from reportgen.results import DatasetResult
from reportgen.splits import summarise


def evaluate_dataset(experiment: Experiment) -> DatasetResult:
    dataset = experiment.dataset
    described = experiment.spec.datasets[dataset.name]
    models = {model.name: evaluate_model(experiment, model) for model in experiment.models}
    context = DatasetContext(dataset, experiment.split, experiment.metrics, experiment.design)
    records, skipped = run_analyses(context, experiment.spec.diagnostics)
    result = DatasetResult._with_records(
        records,
        skipped_analyses=skipped,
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
        split=summarise(dataset, experiment.split),
        metrics={metric.name: profile.metric_info(metric, dataset.task) for metric in experiment.metrics},
        leader=comparisons.leader(experiment, models),
        ranking=comparisons.ranking(experiment, models),
        models=models,
        comparisons=comparisons.comparisons(experiment, models),
        leads=comparisons.leads(models),
        findings=[],
    )
    return result.model_copy(update={"findings": findings(experiment, result)})
