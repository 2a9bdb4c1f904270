import joblib
import numpy as np
import pandas as pd
import pytest

from reportgen.models.column_names import replaced_names

NAMES = ["speed [km/h]", "speed <km/h]", "a b", "a_b", 'say "hi", {x: 1}', "größe"]


def test_new_names_are_distinct_and_only_where_needed():
    assert replaced_names(["a[", "a]", "a_", "b"], "[]") == {"a[": "a__", "a]": "a___"}
    assert replaced_names(NAMES, "") == {}


@pytest.mark.parametrize("path", ["lightgbm.LGBMClassifier", "xgboost.XGBClassifier"])
def test_a_name_changes_neither_the_fit_nor_the_exported_model(bench, command, path):
    pytest.importorskip(path.partition(".")[0])
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(200, len(NAMES))).round(3), columns=NAMES)
    table["y"] = (table[NAMES[0]] + table["a b"] + rng.normal(size=200) > 0) * 1
    scores = []
    for names in NAMES, list("uvwxqz"):
        named = table.set_axis([*names, "y"], axis=1)
        named.to_csv(bench.folder / "d.csv", index=False)
        spec = f"""
            datasets: {{d: {{path: d.csv, target: y}}}}
            models:
              m:
                type: {path}
                preprocess: none
                early_stopping: 2
                params: {{n_estimators: 10, monotone_constraints: {{"{names[0]}": 1}}}}
        """
        bench.write("spec.yaml", spec)
        assert command("build", "spec.yaml", "--format", "json", "--jobs", 1)[0] == 0
        code, said = command("export", "spec.yaml", "-o", f"{len(scores)}.joblib")
        assert code == 0, said
        scores.append(joblib.load(f"{len(scores)}.joblib").predict_proba(named[names]))
    assert np.ptp(scores[0][:, 1]) > 0.1 and np.array_equal(*scores)
