"""The fitted model, as one estimator, must give the predictions that the report is made from."""

import pickle
import pickletools

import numpy as np
import pandas as pd
import pytest
from sklearn.base import is_classifier, is_regressor

from reportgen.models.catalogue import model_types
from reportgen.models.worker import Worker

SMALL = {
    "random_forest": {"n_estimators": 4},
    "extra_trees": {"n_estimators": 4},
    "gradient_boosting": {"max_iter": 4},
    "mlp": {"hidden_layer_sizes": [4], "max_iter": 5},
}
CASES = [
    (each.name, classes)
    for each in model_types()
    for classes in (0, 2, 3)
    if ("classification" if classes else "regression") in each.tasks
]
OWN = """
import numpy as np

class Labels:
    def fit(self, X, y):
        self.names = np.unique(y)

    def predict(self, X):
        return self.names[(X[:, 0] > 0).astype(int)]

class Scores(Labels):
    def decision_function(self, X):
        return X[:, 0] if len(self.names) == 2 else X[:, :3]
"""


def mixed(bench, classes):
    random = np.random.default_rng(0)
    table = bench.table(90, classes).assign(
        b=lambda table: table.b.mask(table.index % 9 == 0),
        colour=random.choice(["red", "blue", None], 90),
        words=random.choice(["good dog", "bad dog", "good cat", None], 90),
        day=pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 60, 90), "D"),
    )
    if not classes:
        return table, {"text": ["words"]}
    # The positive class sorts first, and many classes are not in sorted order.
    labels = ["well", "ill", "unsure"][:classes]
    order = {"positive": "ill"} if classes == 2 else {"labels": labels}
    return table.assign(y=np.array(labels)[table.y]), {"text": ["words"], **order}


def assert_same_predictions(bench, table, model, dataset):
    plan, found = bench.model(table, model, dataset, tuning={"folds": 2})
    fold, data = found.folds[0], plan.dataset
    learner, _ = Worker({"d": data}, plan.resolved.code).fit(bench.final_task(plan))
    fitted, rows = learner.model(fold.threshold), table.drop(columns="y").iloc[fold.test.rows]
    if not data.labels:
        assert is_regressor(fitted)
        np.testing.assert_allclose(fitted.predict(rows), fold.test.predicted, rtol=1e-9)
        return fitted
    assert is_classifier(fitted)
    assert list(map(str, fitted.predict(rows))) == [data.labels[code] for code in fold.test.predicted]
    if fold.test.scores is not None:
        scores = (fitted.predict_proba if fold.test.probabilities else fitted.decision_function)(rows)
        is_positive_column = scores.ndim == 2 and data.positive is not None
        np.testing.assert_allclose(
            scores[:, 1] if is_positive_column else scores, fold.test.scores, atol=1e-9
        )
    return fitted


@pytest.mark.parametrize(("kind", "classes"), CASES)
def test_every_named_type_is_made_of_scikit_learns_parts_alone(bench, kind, classes):
    table, dataset = mixed(bench, classes)
    model = {"type": kind, "params": SMALL.get(kind, {}), **({"threshold": 0.25} if classes == 2 else {})}
    pickled = pickle.dumps(assert_same_predictions(bench, table, model, dataset))
    names = [str(argument) for _, argument, _ in pickletools.genops(pickled)]
    assert not [name for name in names if name.startswith(("reportgen", "imblearn"))]
    assert len(pickle.loads(pickled).predict(table.drop(columns="y"))) == len(table)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(
    "model",
    [
        {"type": "svm", "calibrate": "sigmoid", "balance": "smote", "preprocess": {"pca": 3}},
        {"type": "knn", "calibrate": "isotonic", "preprocess": {"polynomial": 2}},
        {"type": "mine.Labels"},
        {"type": "mine.Scores"},
        {"type": "mine.Scores", "calibrate": "sigmoid"},
    ],
)
def test_calibration_and_the_users_own_classes_are_part_of_the_model(bench, model, classes):
    bench.write("mine.py", OWN)
    table, dataset = mixed(bench, classes)
    assert_same_predictions(bench, table, model, dataset)


def test_whole_number_labels_come_back_as_numbers_whichever_is_positive(bench):
    bench.write("mine.py", OWN)
    table = bench.table().assign(y=lambda table: table.y + 1)
    for model in ("lda", "mine.Scores"):
        fitted = assert_same_predictions(bench, table, {"type": model}, {"positive": "1"})
        assert fitted.classes_.tolist() == [2, 1]
