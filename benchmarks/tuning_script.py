"""The peer of the credit case: a scikit-learn script that tunes the same grids, and writes no report.

It reads credit.csv and the numbers of the test rows, and prints each model's choice and its test score.
Its one argument is `n_jobs`.
"""

import json
import sys

import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

GRIDS = {
    "logistic_regression": (LogisticRegression(), {"model__C": [0.01, 0.1, 1, 10]}),
    "knn": (KNeighborsClassifier(), {"model__n_neighbors": [3, 5, 11, 25, 51]}),
    "random_forest": (RandomForestClassifier(random_state=0), {"model__n_estimators": [50, 100, 200]}),
}

table = pd.read_csv("credit.csv")
truth = table.pop("default") == "Yes"
is_test = table.index.isin(pd.read_csv("test_rows.csv")["row"] - 1)
prepare = make_column_transformer(
    (make_pipeline(SimpleImputer(strategy="median"), StandardScaler()), ["balance", "income"]),
    (OneHotEncoder(handle_unknown="ignore"), ["student"]),
)
scores = {}
for name, (estimator, grid) in GRIDS.items():
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    pipeline = Pipeline([("prepare", prepare), ("model", estimator)])
    search = GridSearchCV(pipeline, grid, scoring="average_precision", cv=folds, n_jobs=int(sys.argv[1]))
    search.fit(table[~is_test], truth[~is_test])
    scores[name] = search.score(table[is_test], truth[is_test])
print(json.dumps(scores))
