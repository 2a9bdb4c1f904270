import json

import pytest
from markdown_it import MarkdownIt

from reportgen.history import diff, format_diff
from reportgen.history.changes import Change
from reportgen.results import Results, load_results


@pytest.fixture
def results(project):
    return lambda *arguments, **keys: load_results(project(*arguments, **keys))


def with_accuracy(results, better="higher", **estimate):
    stored = results.model_dump()
    stored["datasets"]["mail"]["models"]["filter"]["metrics"]["accuracy"] = estimate
    stored["datasets"]["mail"]["metrics"]["accuracy"]["better"] = better
    return Results.model_validate(stored)


def verdicts(changes):
    return {each.metric: each.verdict for each in changes.metrics if each.model == "filter"}


def test_a_report_does_not_differ_from_itself(results):
    report = results()
    assert format_diff(diff(report, report, None), "text").startswith("No changes.")


def test_the_old_interval_tells_noise_from_regression(results):
    # Wilson's interval for 80 of 100 runs from 0.711 to 0.867.
    old = results(80)
    found = {right: verdicts(diff(old, results(right), None))["accuracy"] for right in (71, 72, 86, 87)}
    assert found == {71: "regression", 72: "within noise", 86: "within noise", 87: "better"}


def test_each_direction_and_tolerance_gives_its_verdict(results):
    report = results()
    interval = {"value": 0.8, "low": 0.75, "high": 0.85}
    cases = [
        ("higher", interval, 0.7, 0.1, "within noise"),
        ("higher", interval, 0.69, 0.1, "regression"),
        ("higher", interval, 0.79, 0, "regression"),
        ("higher", interval, 0.75, None, "within noise"),
        ("higher", interval, None, 1, "regression"),
        ("higher", {"value": 0.8}, 0.799, None, "regression"),
        ("higher", {"value": None}, 0.1, None, "new"),
        ("lower", interval, 0.86, None, "regression"),
        ("lower", interval, 0.1, None, "better"),
        ("zero", {"value": 1, "low": -1, "high": 3}, -2, None, "within noise"),
        ("zero", {"value": 1, "low": -1, "high": 3}, -4, None, "regression"),
        ("one", {"value": 1.5, "low": 1.4, "high": 1.6}, 0.9, None, "better"),
        ("one", {"value": 0.9, "low": 0.8, "high": 1}, 1.5, None, "regression"),
        ("neither", {"value": 0.2, "low": 0.1, "high": 0.3}, 0.5, None, "changed"),
        ("zero", {"value": -5, "low": -6, "high": -4}, 1, None, "better"),
    ]
    for better, old, new, tolerance, verdict in cases:
        changes = diff(
            with_accuracy(report, better, **old), with_accuracy(report, better, value=new), tolerance
        )
        assert (verdicts(changes)["accuracy"], changes.regressed) == (verdict, verdict == "regression")


def test_only_the_primary_metric_can_worsen_into_a_regression(results):
    changes = diff(results(90), results(50), None)
    assert verdicts(changes) == {"accuracy": "regression", "recall": "worse"}
    assert changes.regressions == ["mail: accuracy of filter worsened from 0.9 to 0.5"]


@pytest.mark.parametrize(
    ("before", "after", "says"),
    [
        ("filter:", "renamed:", "mail: the model filter vanished"),
        (", recall", "", "mail: the metric recall vanished"),
        ("mail:", "post:", "mail: the dataset vanished, with its models"),
    ],
)
def test_what_vanished_is_a_regression(results, project, before, after, says):
    assert diff(results(), results(spec=project.spec.replace(before, after)), 1).regressions == [says]


def test_reordering_the_metrics_hides_no_regression(results, project):
    changes = diff(
        results(90), results(50, project.spec.replace("accuracy, recall", "recall, accuracy")), None
    )
    assert verdicts(changes) == {"accuracy": "regression", "recall": "regression"}
    assert changes.warnings == ["mail: the primary metric was accuracy and is recall; both count"]


def test_causes_come_before_effects(results, project):
    spec = project.spec + "requirements: [{metric: accuracy, min: 0.7}]\n"
    old = results(90, spec)
    old = old.model_copy(
        update={"provenance": old.provenance.model_copy(update={"versions": {"numpy": "1.0"}})}
    )
    changes = diff(old, results(50, spec + "split: {test: 0.5, shuffle: false}\n"), None)
    titles = [line for line in format_diff(changes, "text").splitlines() if line.isalpha()]
    assert titles == ["Spec", "Data", "Split", "Libraries", "Metrics", "Findings", "Requirements"]
    assert [(each.old, each.new) for each in changes.requirements] == [("passed", "failed")]
    assert "the test rows differ" in changes.warnings[0]


def test_findings_are_new_or_resolved(results):
    good, bad = results(90), results(50)
    for old, new, status in ((good, bad, "new"), (bad, good, "resolved")):
        assert (status, "no_better_than_baseline") in [
            (each.status, each.code) for each in diff(old, new).findings
        ]


@pytest.mark.parametrize(
    ("models", "status"),
    [([], "no longer checked"), (["filter"], "no longer checked"), (["other"], "resolved")],
)
def test_a_finding_is_not_resolved_by_a_check_that_did_not_run(results, models, status):
    bad, stored, code = results(50), results(90).model_dump(), "no_better_than_baseline"
    note = {"outcome": "not_checked", "reason": "there is no baseline", "models": models}
    stored["datasets"]["mail"]["check_notes"][code] = [note]
    changes = diff(bad, Results.model_validate(stored))
    assert [each.status for each in changes.findings if each.code == code] == [status]


def test_a_newly_chosen_setting_is_shown(results):
    spec = "datasets: {d: {builtin: iris}}\nmodels: {knn: {grid: {n_neighbors: [%d]}}}"
    changes = diff(results(spec=spec % 3), results(spec=spec % 5))
    assert changes.spec == [Change("models.knn.grid.n_neighbors", [3], [5])]
    assert changes.settings == [Change("d.knn.params.n_neighbors", 3, 5)]


def test_a_change_deep_in_a_long_text_is_visible(results, project):
    old, new = (results(spec=f"{project.spec}description: {'word ' * 99}{end}") for end in ("cats", "dogs"))
    [line] = [line for line in format_diff(diff(old, new), "text").splitlines() if "description" in line]
    assert ("cats" in line, "dogs" in line, len(line) < 120) == (True, True, True)


def test_the_text_of_users_stays_text_in_every_format(results, project):
    title = "<b>a</b> | *b* _c_ [d](e) `f` &amp; ~~g~~ \\ \x1b[31m"
    changes = diff(results(), results(spec=f"{project.spec}title: {json.dumps(title)}"))
    tokens = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(format_diff(changes, "md"))
    cells = [token.children for token in tokens if token.type == "inline"]
    assert {child.type for cell in cells for child in cell} == {"text"}
    assert title.replace("\x1b", "\\x1b") in [cell[0].content for cell in cells]
    assert "\x1b" not in format_diff(changes, "text")
    assert json.loads(format_diff(changes, "json"))["spec"] == [{"what": "title", "old": None, "new": title}]
