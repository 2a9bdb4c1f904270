"""Each mistake is named once, at its place, and the rest of the spec survives it."""

import pytest

from reportgen.spec import load_spec

ONE_MISTAKE = [
    ("sed: 1", 'did you mean "seed"'),
    ("seed: true", "must be a number"),
    ("seed: 1.5", "whole number"),
    ("confidence: 95", "0.95 for 95%"),
    (f"diagnostics: {{cutoffs: {list(range(31))}}}", "must have at most 30 items, not 31"),
    ("diagnostics: {cutoffs: [0.5, high]}", 'must be a number, not "high"'),
    ("diagnostics: {decision_curve: high}", 'must be a number, not "high"'),
    ("datasets: {d: {builtin: iris, group: [a, b]}}", "give one `column`"),
    ("requirements: [{metric: recall, min: 0.5, slices: [{age: 1}]}]", "single piece of text"),
    ("baseline: perhaps", "true or false"),
    ("title: [a]", "single piece of text"),
    ("datasets:", 'no "datasets"'),
    ("datasets: {d: {}}", "either `path` or `builtin`"),
    ("datasets: {d: {path: a.csv, builtin: iris, target: y}}", "either `path` or `builtin`"),
    ("datasets: {d: {path: a.csv}}", '"target" is missing'),
    ("datasets: {d: {path: a.csv, targt: y}}", 'did you mean "target"'),
    ("datasets: {d: {file: a.csv, target: y}}", 'did you mean "path"'),
    ("datasets: {d: {path: {train: a.csv}, target: y}}", '"test" is missing'),
    ("datasets: {builtin: iris}", "needs a name"),
    ("datasets: {d: {builtin: irs}}", 'did you mean "iris"'),
    ("datasets: {d: {builtin: iris, sheet: 1}}", "no meaning for a built-in"),
    ("datasets: {d: {builtin: iris, task: regression, positive: a}}", "no meaning for regression"),
    ("datasets: {d: {builtin: iris, features: [a], drop: [a]}}", "also in `features`"),
    ("datasets: {d: {builtin: iris, group: {column: a, pattern: '('}}}", "not a regular expression"),
    ("datasets: {d: {builtin: iris, split: {strategy: kfold, test: 0.2}}}", "datasets.d.split"),
    ("split: {test: 1.5}", "neither a fraction"),
    ("split: {test: 0}", "neither a fraction"),
    ("split: {test: 20%}", "0.2 for 20%"),
    ("split: {test: 0.6, validation: 0.4}", "no training rows"),
    ("split: {strategy: holdout, folds: 5}", "use strategy kfold or time"),
    ("split: {folds: 5, validation: 0.2}", "no meaning with strategy kfold"),
    ("split: {folds: 1}", "at least 2"),
    ("split: {strategy: tiem, folds: 2, test: 0.1}", 'did you mean "time"'),
    ("split: {strategy: time, shuffle: true}", "cannot shuffle"),
    ("split: {test: 0.2, test_from: 2020}", "beside `test_from`"),
    ("split: {repeats: 3, shuffle: false}", "the same split"),
    ("tuning: {search: grid, trials: 5}", "search: random"),
    ("tuning: {trials: 100001}", "limit of 100,000"),
    ("tuning: {metric: auc}", 'did you mean "roc_auc"'),
    ("tuning: {metric: fbeta}", "needs a parameter"),
    ("models: [knn]", "give each model a name"),
    ("models: {baseline: {type: knn}}", "baseline: false"),
    ("models: {knn: {n_neighbors: 3}}", "under `params` or `grid`"),
    ("models: {knn: {metrics: [f1]}}", "top level"),
    ("models: {knn: {seeds:2}}", "space after the colon"),
    ("models: {knn: {datasets: [dd]}}", 'no dataset "dd"'),
    ("models: {knn: {grid: [1]}}", "maps each parameter"),
    ("models: {knn: {grid: {p: []}}}", "no values"),
    ("models: {knn: {grid: {p: {0: 1}}}}", "goes in a list"),
    ("models: {knn: {grid: {p: {range: [0.1, 0.9]}}}}", "needs a `step`"),
    ("models: {knn: {grid: {p: {range: [1, 9], step: 0}}}}", "never leads"),
    ("models: {knn: {grid: {p: {range: [1, 9], stpe: 2}}}}", 'did you mean "step"'),
    ("models: {knn: {grid: {p: {range: [1, 1e300]}}}}", "more than 1e+15"),
    ("models: {knn: {grid: {p: {range: [0, 100000]}}}}", "search: random"),
    ("models: {knn: {grid: {p: {log: [-3, 2], count: 6}}}}", "not their exponents"),
    ("models: {knn: {grid: {p: {log: [1, 2]}}}}", "`count`"),
    ("models: {knn: {grid: {balance: [smot]}}}", 'did you mean "smote"'),
    ("models: {knn: {grid: {preprocess.scal: [true]}}}", 'did you mean "preprocess.scale"'),
    ("models: {knn: {grid: {preprocess.polynomial: [1, 0]}}}", "at least 1"),
    ("models: {knn: {preprocess: none, grid: {preprocess.pca: 2}}}", "`preprocess: none`"),
    ("models: {knn: {threshold: {}}}", "either `maximize` or `minimize`"),
    ("models: {knn: {threshold: {maximise: f1}}}", 'did you mean "maximize"'),
    ("models: {knn: {threshold: {maximize: cost}}}", "`minimize: cost`"),
    ("models: {knn: {threshold: {maximize: roc_auc}}}", "does not change with the threshold"),
    ("models: {knn: {threshold: {maximize: f1, subject_to: {recall: {}}}}}", "`min` or `max`"),
    ("models: {m: {type: knn, predictions: {label: a}}}", "either `type` or `predictions`"),
    ("models: {m: {predictions: {}}}", "no column"),
    ("models: {m: {predictions: {score: a, value: b}}}", "cannot stand together"),
    ("models: {m: {predictions: {score: a, id: b}}}", "without `path`"),
    ("models: {m: {predictions: {score: a}, balance: smote}}", "not trained"),
    ("models: {m: {predictions: {label: a}, threshold: 0.3}}", "without scores"),
    ("metrics: [f1, f1]", "stands twice"),
    ("metrics: [fbeta]", 'needs "beta"'),
    ("metrics: [{type: fbeta, bta: 2}]", 'did you mean "beta"'),
    ("metrics: [{type: fbeta, beta: -1}]", "above 0"),
    ("metrics: [{type: f1, better: lower}]", "built-in metric f1"),
    ("metrics: [{type: my.profit, needs: labels}]", "`needs` and `better`"),
    ("metrics: [{name: f2, type: fbet, beta: 2}]\ntuning: {metric: f2}", 'did you mean "fbeta"'),
    ("compare: {against: kn}", 'did you mean "knn"'),
    ("baseline: false\nrequirements: [{beats: baseline}]", 'no model "baseline"'),
    ("requirements: [{metric: f1}]", "`min` or `max`"),
    ("requirements: [{metric: f1, min: high}]", "must be a number"),
    ("requirements: [{metric: f1, min: 0.9, max: 0.1}]", "swap"),
    ("requirements: [{min: 0.9}]", "exactly one of"),
    ("requirements: [{metric: f1, no_findings: overfit}]", "exactly one"),
    ("requirements: [{model: knn, beats: knn}]", "beat itself"),
    ("requirements: [{beats: baseline, bound: true}]", "no meaning with `beats`"),
    ("requirements: [{metric: f1, min: 0, slices: each}]", "no slices"),
    ("acknowledge: [{code: imbalance}]", '"reason" is missing'),
    ("report: {formats: [html, docx]}", 'not one of "html", "pdf"'),
    ("datasets: {d: {builtin: irs}}\nmodels: {knn: {datasets: d}}", 'did you mean "iris"'),
    ("models: {m: {type: [a]}}\ncompare: {against: m}", "single piece of text"),
]


@pytest.mark.parametrize(("text", "says"), ONE_MISTAKE)
def test_one_mistake_gives_one_message(mistakes, text, says):
    [message] = mistakes(text)
    assert says in message


def test_a_message_shows_the_place_the_line_and_the_hint(mistakes):
    assert mistakes("models:\n  knn:\n    calibrat: sigmoid") == [
        'spec.yaml:3:5: models.knn: unknown key "calibrat"\n'
        "    3 |     calibrat: sigmoid\n"
        '      |     ^^^^^^^^ did you mean "calibrate"?'
    ]


def test_all_mistakes_come_at_once_in_the_order_of_their_lines(load):
    spec_file = load(
        "metrcs: [f1,\n  acuracy]\nsplit: {test: 1.5}\nseed: 1\nseed: 2\n"
        "models: {knn: {balance: more, params: {p: 1}}}\ncompare: {against: svm}"
    )
    assert [problem.place.line for problem in spec_file.problems] == [1, 2, 3, 5, 6, 7]
    assert spec_file.spec.models["knn"].params == {"p": 1}


def test_a_dataset_that_would_be_misread_is_dropped_and_the_others_stay(load):
    spec_file = load("datasets: {a: {path: a.csv, target: y, decimal: x}, b: {builtin: iris, unit: [x]}}")
    assert (len(spec_file.problems), list(spec_file.spec.datasets)) == (2, ["b"])


def test_the_list_of_mistakes_is_cut_short(mistakes):
    messages = mistakes("".join(f"key{number}: 1\n" for number in range(500)))
    assert (len(messages), messages[-1]) == (201, "spec.yaml: these are the first 200 mistakes of more")


SHORT_FORMS = """split: {folds: 3}
metrics: [acuracy, f1,
  {type: cost, fp: 2}]
models:
  knn:
    grid: {k: [1, 2]}
datasets:
  d: {builtin: iris, group: home, drop: note}"""


@pytest.mark.parametrize(
    ("path", "at_key", "start", "text"),
    [
        (("models", "knn", "grid", 0, "k"), True, "6:12: models.knn.grid.k", "k"),
        (("models", "knn", "grid", 0, "k", 1), False, "6:19: models.knn.grid.k", "2"),
        (("models", "knn", "type"), False, "5:3: models.knn", "knn"),
        (("metrics", 0, "name"), False, "2:20: metrics", "f1"),
        (("metrics", 1, "parameters", "fp"), False, "3:20: metrics.fp", "2"),
        (("datasets", "d", "group", "column"), False, "8:29: datasets.d.group", "home"),
        (("datasets", "d", "drop", 0), False, "8:41: datasets.d.drop", "note"),
        (("datasets", "d", "split", "folds"), False, "1:16: split.folds", "3"),
    ],
)
def test_later_stages_can_point_through_shorthands_and_past_what_was_cut(load, path, at_key, start, text):
    problem = load(SHORT_FORMS).problem(path, "wrong", at_key=at_key)
    place = problem.place
    assert str(problem).startswith(f"spec.yaml:{start}: wrong")
    assert place.source_line[place.column - 1 :][: place.width] == text


def test_a_training_share_is_explained_and_not_taken_for_a_misspelling():
    spec = {"datasets": {"d": {"builtin": "iris"}}, "models": {"knn": {}}, "split": {"train": 0.7}}
    (problem,) = load_spec(spec).problems
    assert "those that `test` and `validation` leave" in problem.hint


@pytest.mark.parametrize("key", ["grid: {sizes: [(8,), (8, 8)]}", "params:\n      sizes: (8, 8)"])
def test_a_python_tuple_is_named_before_any_fit(tmp_path, key):
    file = tmp_path / "spec.yaml"
    file.write_text(f"datasets: {{d: {{builtin: iris}}}}\nmodels:\n  mlp:\n    {key}\n")
    (problem,) = load_spec(file).problems
    assert "no tuples" in problem.message


def test_only_a_share_is_told_to_be_a_fraction(mistakes):
    [bands], [share] = mistakes("diagnostics: {gains: 200}"), mistakes("diagnostics: {decision_curve: 20}")
    assert "at most 100" in bands
    assert ("fraction" in bands, "fraction" in share) == (False, True)
