"""Small made-up results, so that a test of the documents needs no data and no fit."""

from reportgen import results as r
from reportgen.render import render
from reportgen.results.analyses.curve_points import ThinnedCurve

ACCURACY = r.MetricInfo(
    title="Accuracy",
    better="higher",
    unit="share",
    formula="(TP + TN) / rows",
    use_when="errors cost alike",
    uses_threshold=True,
)
RMSE = r.MetricInfo(title="RMSE", better="lower", unit="target", formula="root of the MSE", use_when="always")


def estimate(value, margin=0.05):
    if value is None:
        return r.Estimate(value=None, reason="no row was predicted positive")
    return r.Estimate(value=value, low=value - margin, high=value + margin, method="Wilson")


def model(value=0.85, **fields):
    defaults = {
        "estimator": "LogisticRegression",
        "kind": "trained",
        "params": {},
        "threshold": 0.5,
        "metrics": {"accuracy": estimate(value)},
        "confusion": {"ham": {"ham": 50, "spam": 5}, "spam": {"ham": 10, "spam": 35}},
        "classes": {
            "ham": r.ClassScores(precision=50 / 60, recall=50 / 55, f1=100 / 115, support=55),
            "spam": r.ClassScores(precision=35 / 40, recall=35 / 45, f1=70 / 85, support=45),
        },
        "slices": {},
        "tuning": [],
    }
    return r.ModelResult(**defaults | fields)


def curves():
    roc = ThinnedCurve(x=[0, 0.1, 1], y=[0, 0.8, 1], area=0.85)
    return r.Curves(roc=roc, pr=ThinnedCurve(x=[0, 0.8, 1], y=[1, 0.9, 0.45], area=0.81), prevalence=0.45)


def searched(trials, chosen=0, **fields):
    defaults = {"metric": "accuracy", "title": "Accuracy", "better": "higher", "scored_on": "validation"}
    search = r.Search(**defaults | fields, chosen=chosen, grid_size=len(trials))
    return model(search=search, tuning=trials, params=trials[chosen].params)


def comparison(name, against, difference, verdict, **fields):
    defaults = {
        "metric": "accuracy",
        "low": difference - 0.02,
        "high": difference + 0.02,
        "test": "McNemar",
        "p_value": 0.01,
        "p_adjusted": 0.02,
    }
    return r.Comparison(
        model=name, against=against, difference=difference, verdict=verdict, **defaults | fields
    )


def finding(code, severity="warning", **fields):
    defaults = {"message": f"Evidence of {code}.", "model": None, "column": None, "advice": f"Mend {code}."}
    return r.Finding(code=code, severity=severity, **defaults | fields)


def dataset(models=None, **fields):
    """The models are given best first."""
    models = models or {"forest": model(), "baseline": model(0.55, kind="baseline")}
    sizes = r.Sizes(train=400, validation=0, test=100)
    split = r.SplitSummary(
        strategy="holdout",
        folds=1,
        sizes=sizes,
        unit="row",
        stratified=True,
        shuffled=True,
        disjoint=True,
        held_out_rows=100,
        fingerprint="a" * 16,
        test_fingerprint="b" * 16,
        layout=[r.FoldSummary(repeat=0, fold=0, sizes=sizes)],
    )
    defaults = {
        "task": "binary",
        "rows": 500,
        "rows_dropped": 0,
        "sha256": "c" * 64,
        "sources": [r.Source(name="mail.csv", kind="file", sha256="c" * 64, rows=500)],
        "target": r.TargetProfile(name="kind", counts={"ham": 275, "spam": 225}),
        "labels": ["ham", "spam"],
        "positive": "spam",
        "columns": {"length": "numeric"},
        "column_profiles": {"length": r.ColumnProfile(missing=3, distinct=90, mean=12.5, std=4)},
        "split": split,
        "metrics": {"accuracy": ACCURACY},
        "leader": next(name for name in models if name != "baseline"),
        "ranking": list(models),
        "comparisons": [],
        "findings": [],
    }
    return r.DatasetResult(models=models, **defaults | fields)


def results(data=None, **fields):
    provenance = r.Provenance(
        spec_name="mail.yaml",
        spec="title: Mail\n",
        spec_sha256="d" * 64,
        settings={"report": {"templates": "mine/"}},
        seed=0,
        versions={"reportgen": "1"},
    )
    defaults = {
        "title": "Mail",
        "confidence": 0.95,
        "datasets": {"mail": data or dataset()},
        "requirements": [],
        "provenance": provenance,
    }
    fields = defaults | fields
    findings = [each for data in fields["datasets"].values() for each in data.findings]
    warnings = [each.code for each in findings if each.severity == "warning" and not each.acknowledged]
    verdict = r.verdict_of([each.outcome for each in fields["requirements"]], warnings)
    return r.Results(format=r.FORMAT, verdict=verdict, **fields)


def requirement(statement="accuracy of the leader is at least 0.8", kind="metric", **fields):
    """Without claims, as an older format has it."""
    fields = {"passed": all(fields.get("models", {}).values()), "evidence": [], "spec": {}} | fields
    outcome = "met" if fields["passed"] else "not_shown" if fields.get("undecided") else "not_met"
    return r.RequirementResult(kind=kind, statement=statement, **{"outcome": outcome} | fields)


def rendered(made, *formats):
    content = r.to_json(made).encode()
    return render(r.from_json(content), formats, content)


def document(made, format):
    content = rendered(made, format).files[f"report.{format}"]
    return content if format == "pdf" else content.decode()
