"""Every family of models, in its wrappers, with each kind of column and label, from each kind of source.

The oracle is the model's own prediction on the frame that it was trained on.
"""

import os
from dataclasses import dataclass
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.ensemble import (
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
    VotingClassifier,
    VotingRegressor,
)
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

ROWS = 300
NUMBERS = ["Change ($)", "count"]
CATEGORIES = {
    "job": [" Private", " State", " None of these"],
    "zip": ["01067", "10115", "04103"],
    "store": [3, 25, 10],
    "land": ["NA", "None", "EU"],
    "town": ["Łódź", "Gdańsk", "Radom"],
}
LABELS = {
    "words": ["bad", "good"],
    "booleans": [False, True],
    "from one": [1, 2, 3],
    "three words": ["high", "low", "mid"],
    "values": None,
}


@dataclass
class Training:
    X: pd.DataFrame
    y: pd.Series
    labels: list | None
    need: object

    @property
    def codes(self):
        """The classes as 0, 1, 2, for the libraries that insist on those."""
        return self.y.map(self.labels.index) if self.labels else self.y

    @property
    def categorical(self):
        return self.X.astype(dict.fromkeys(CATEGORIES, "category"))

    @property
    def stated(self):
        return {"classes": [str(label) for label in self.labels]} if self.labels else {}

    def pick(self, classifier, regressor):
        return classifier if self.labels else regressor

    def answer(self, model, X):
        return model.predict_proba(X) if self.labels else model.predict(X)


def training(labels, need):
    random = np.random.default_rng(0)
    X = pd.DataFrame({"Change ($)": random.normal(size=ROWS).round(3), "count": random.integers(0, 9, ROWS)})
    X["flag"] = random.random(ROWS) < 0.5
    signal = X["Change ($)"] + X["count"] / 4 + X.flag + random.logistic(size=ROWS)
    for name, values in CATEGORIES.items():
        picked = random.integers(0, 3, ROWS)
        X[name], signal = [values[at] for at in picked], signal + picked
    y = pd.qcut(signal, len(labels), labels=False).map(labels.__getitem__) if labels else signal.round(3)
    return Training(X, y, labels, need)


def linear(data):
    words = make_pipeline(SimpleImputer(strategy="most_frequent"), OneHotEncoder(handle_unknown="ignore"))
    columns = make_column_transformer(
        (StandardScaler(), NUMBERS),
        (words, ["job", "zip"]),
        (OneHotEncoder(handle_unknown="ignore"), ["store", "land", "town", "flag"]),
    )
    return make_pipeline(columns, data.pick(LogisticRegression, Ridge)())


def histogram(data):
    return data.pick(HistGradientBoostingClassifier, HistGradientBoostingRegressor)(max_iter=8)


def light(data):
    library = data.need("lightgbm")
    options = {"n_estimators": 8, "verbose": -1, "n_jobs": 1, "min_data_per_group": 5}
    return data.pick(library.LGBMClassifier, library.LGBMRegressor)(**options)


def extreme(data):
    library = data.need("xgboost")
    options = {"n_estimators": 8, "n_jobs": 1, "enable_categorical": True}
    return data.pick(library.XGBClassifier, library.XGBRegressor)(**options)


def cat(data):
    library = data.need("catboost")
    options = {"iterations": 20, "verbose": 0, "thread_count": 1, "allow_writing_files": False}
    return data.pick(library.CatBoostClassifier, library.CatBoostRegressor)(
        cat_features=tuple(CATEGORIES), **options
    )


WRAPPERS = {
    "bare": lambda model, data: model,
    "search": lambda model, data: GridSearchCV(model, {}, cv=2),
    "pipeline": lambda model, data: make_pipeline(FunctionTransformer(), model),
    "calibrator": lambda model, data: data.pick(
        CalibratedClassifierCV(model, cv=2), TransformedTargetRegressor(model)
    ),
    "vote": lambda model, data: data.pick(partial(VotingClassifier, voting="soft"), VotingRegressor)(
        [("boosted", model), ("linear", linear(data))]
    ),
}


def pickled(make, wrapper, data):
    X = data.X if make in (linear, cat) else data.categorical
    model = WRAPPERS[wrapper](make(data), data).fit(X, data.codes if make is extreme else data.y)
    joblib.dump(model, "m.joblib")
    return {"file": "m.joblib", **(data.stated if make is extreme else {})}, data.answer(model, X)


def skops_file(data):
    model = linear(data).fit(data.X, data.y)
    data.need("skops.io").dump(model, "m.skops")
    return {"file": "m.skops"}, data.answer(model, data.X)


def lightgbm_file(data, is_ordered=False):
    X = data.categorical
    X = X.assign(store=X.store.cat.as_ordered(), job=X.job.cat.as_ordered()) if is_ordered else X
    model = light(data).fit(X, data.codes)
    model.booster_.save_model("m.txt")
    return {"file": "m.txt", **data.stated}, data.answer(model, X)


def xgboost_file(data, name):
    model = extreme(data).fit(data.categorical, data.codes)
    if name.endswith(".pkl"):
        joblib.dump(model.get_booster(), name)
    else:
        model.save_model(name)
    return {"file": name, **data.stated}, data.answer(model, data.categorical)


def catboost_file(data):
    model = cat(data).fit(data.X, data.y)
    model.save_model("m.cbm")
    return {"file": "m.cbm"}, data.answer(model, data.X)


def from_an_array(make, data):
    matrix = data.X[NUMBERS[::-1]].to_numpy()
    model = make(data).set_params(cat_features=None) if make is cat else make(data)
    joblib.dump(model.fit(matrix, data.codes), "m.joblib")
    return {"file": "m.joblib", "features": NUMBERS[::-1], **data.stated}, data.answer(model, matrix)


def statsmodels_table(data):
    api = data.need("statsmodels.api")
    X = api.add_constant(data.X[NUMBERS[::-1]])
    if data.labels and len(data.labels) > 2:
        results, keys = api.MNLogit(data.y, X).fit(disp=0), {}
    else:
        results, keys = data.pick(api.Logit, api.OLS)(data.codes, X).fit(disp=0), data.stated
    expected = results.predict(X)
    results.save("m.pkl")
    return {"file": "m.pkl", **keys}, expected


def statsmodels_formula(data):
    api, formulas = data.need("statsmodels.api"), data.need("statsmodels.formula.api")
    formula = 'y ~ Q("Change ($)") + np.log1p(count) + flag + job + zip + C(store) + land + town'
    if data.labels and len(data.labels) > 2:
        results = formulas.mnlogit(formula, data.X.assign(y=data.codes)).fit(disp=0)
        results.save("m.pkl")
        return {"file": "m.pkl", **data.stated}, results.predict(data.X)
    family = data.pick(api.families.Binomial, api.families.Gaussian)()
    results = formulas.glm(formula, data.X.assign(y=data.y), family=family).fit()
    results.save("m.pkl")
    answer = results.predict(data.X)  # of two classes, that of the first
    return {"file": "m.pkl"}, 1 - answer if data.labels else answer


def onnx_file(data, options):
    X = data.X.drop(columns="flag").astype(dict.fromkeys(NUMBERS, "float32"))
    X = X.astype(dict.fromkeys(["job", "zip", "land", "town"], object))
    columns = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), ["job", "zip", "land", "town"]),
        (OneHotEncoder(handle_unknown="ignore"), ["store"]),
        remainder="passthrough",
    )
    model = make_pipeline(columns, data.pick(LogisticRegression(max_iter=999), Ridge())).fit(X, data.y)
    graph = data.need("skl2onnx").to_onnx(model, X[:1], options=data.pick(options, None))
    Path("m.onnx").write_bytes(graph.SerializeToString())
    return {"file": "m.onnx"}, data.answer(model, X)


def mlflow_folder(flavour, make, data):
    X = data.X if make in (linear, cat) else data.categorical
    model = make(data).fit(X, data.codes if make is extreme else data.y)
    options = {"serialization_format": "cloudpickle"} if flavour == "sklearn" else {}
    data.need(f"mlflow.{flavour}").save_model(model, "m", pip_requirements=[], **options)
    return {"file": "m", **(data.stated if make is extreme else {})}, data.answer(model, X)


def mlflow_function(data):
    pyfunc, model = data.need("mlflow.pyfunc"), linear(data).fit(data.X, data.y)
    has_classes = bool(data.labels)

    class Served(pyfunc.PythonModel):
        def predict(self, context, model_input, params=None):
            if not has_classes:
                return model.predict(model_input)
            return pd.DataFrame(model.predict_proba(model_input), columns=model.classes_).iloc[:, ::-1]

    signature = data.need("mlflow.models").infer_signature(data.X.astype({"count": "float64"}))
    pyfunc.save_model("m", python_model=Served(), signature=signature, pip_requirements=[])
    return {"file": "m"}, data.answer(model, data.X)


def hugging_face_folder(data, features):
    transformers, torch = data.need("transformers"), data.need("torch")
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "private", "state", "none", "of", "na", "eu"]
    Path("m").mkdir()
    Path("m/vocab.txt").write_text("\n".join(words))
    tokenizer = transformers.BertTokenizer.from_pretrained("m")
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 8}
    # The model's order of the classes is the reverse of the data's.
    names = dict(enumerate(map(str, data.labels[::-1]))) if data.labels else {0: "LABEL_0"}
    torch.manual_seed(0)
    config = transformers.BertConfig(vocab_size=len(words), id2label=names, initializer_range=1.0, **sizes)
    network = transformers.BertForSequenceClassification(config).eval()
    network.save_pretrained("m")
    tokenizer.save_pretrained("m")
    texts = list(data.X[features].itertuples(index=False))
    with torch.no_grad():
        own = {
            each: network(**tokenizer(*each, return_tensors="pt")).logits[0].numpy() for each in set(texts)
        }
    logits = np.array([own[each] for each in texts])
    return {"file": "m", "features": features}, data.pick(softmax(logits, axis=1)[:, ::-1], logits[:, 0])


def mlflow_around(make, data):
    """The same model as `make` saves, in the folder of its MLflow flavour."""
    keys, expected = make(data)
    if keys["file"] == "m.onnx":
        data.need("mlflow.onnx").save_model(data.need("onnx").load("m.onnx"), "logged", pip_requirements=[])
    else:
        pipeline = data.need("transformers").pipeline("text-classification", "m")
        data.need("mlflow.transformers").save_model(pipeline, "logged", pip_requirements=[])
    return keys | {"file": "logged"}, expected


FAMILIES = {
    **{
        f"{make.__name__} {wrapper}": partial(pickled, make, wrapper)
        for make in (linear, histogram, light, extreme, cat)
        for wrapper in WRAPPERS
    },
    **{f"{make.__name__} array": partial(from_an_array, make) for make in (histogram, light, extreme, cat)},
    "skops": skops_file,
    "lightgbm file": lightgbm_file,
    "lightgbm ordered": partial(lightgbm_file, is_ordered=True),
    **{f"xgboost {end}": partial(xgboost_file, name=f"m.{end}") for end in ("json", "ubj", "pkl")},
    "catboost file": catboost_file,
    "statsmodels table": statsmodels_table,
    "statsmodels formula": statsmodels_formula,
    "onnx zipmap": partial(onnx_file, options={"zipmap": True}),
    "onnx columns": partial(onnx_file, options={"zipmap": "columns"}),
    "onnx class labels": partial(onnx_file, options={"zipmap": False, "output_class_labels": True}),
    "mlflow sklearn": partial(mlflow_folder, "sklearn", linear),
    "mlflow lightgbm": partial(mlflow_folder, "lightgbm", light),
    "mlflow xgboost": partial(mlflow_folder, "xgboost", extreme),
    "mlflow catboost": partial(mlflow_folder, "catboost", cat),
    "mlflow function": mlflow_function,
    "mlflow onnx": partial(mlflow_around, partial(onnx_file, options=None)),
    "mlflow transformers": partial(mlflow_around, partial(hugging_face_folder, features=["land"])),
    "hugging face": partial(hugging_face_folder, features=["land"]),
    "hugging face pair": partial(hugging_face_folder, features=["job", "land"]),
}


def cases():
    """The kinds of label take turns. `make conformance` gives a family all five, and each wrapper two."""
    for at, family in enumerate(FAMILIES):
        is_wrapped = family.split()[-1] in WRAPPERS.keys() - {"bare"}
        count = (2 if is_wrapped else len(LABELS)) if os.environ.get("REPORTGEN_CONFORMANCE") else 1
        for labels in islice(cycle(LABELS), at + at // len(LABELS), at + at // len(LABELS) + count):
            if (family, labels) != ("onnx class labels", "booleans"):  # skl2onnx writes an invalid graph
                yield family, labels


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("family", "labels"), list(cases()))
def test_a_saved_model_gives_its_own_predictions(bench, need, family, labels):
    data = training(LABELS[labels], need)
    model, expected = FAMILIES[family](data)
    expected, table = np.asarray(expected), data.X.assign(y=data.y).iloc[:, ::-1]
    if labels in ("words", "booleans") and expected.ndim == 2:
        expected = expected[:, 1]
    # One category is absent, so that the data's own codes would be the wrong ones.
    is_kept = (table.store != 3).to_numpy()
    table.to_csv("all.csv", index=False)
    table[is_kept].to_csv("d.csv", index=False)
    table[is_kept].to_parquet("d.parquet", index=False)
    sources = {"d.csv": {}, "d.parquet": {}, "all.csv": {"query": "SELECT * FROM data WHERE store <> 3"}}
    task = {"positive": "good"} if labels == "words" else {}
    for path, keys in sources.items():
        given = bench.model(path, model, keys | task, baseline=False)[1].folds[0].test
        ours = given.scores if data.labels else given.predicted
        np.testing.assert_allclose(ours, expected[is_kept], atol=2e-5, err_msg=path)
