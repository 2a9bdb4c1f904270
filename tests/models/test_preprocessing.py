import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, PolynomialFeatures, StandardScaler

from reportgen.models.preprocessing import make_encoder
from reportgen.spec.model import PreprocessSpec


def encoder_for(table, kinds, rows, form="any", **steps):
    return (
        make_encoder(table[:rows], kinds, PreprocessSpec(**steps), form)
        .transformer.fit(table[:rows])
        .transform
    )


@settings(max_examples=15)
@given(
    seed=st.integers(0, 99),
    impute=st.sampled_from(["median", "mean", "most_frequent"]),
    degree=st.integers(1, 3),
)
def test_the_encoding_is_that_of_the_usual_scikit_learn_pipeline(seed, impute, degree):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.choice([1, 2, 7, 40, np.nan], (30, 2)), columns=["a", "b"])
    table["words"] = [*random.choice(["big dog", "small dog", "Big cat"], 29), "new word"]
    table["colour"] = pd.Categorical([*random.choice(["red", "blue"], 29), "mauve"])
    kinds = {"a": "numeric", "b": "numeric", "words": "text", "colour": "categorical"}
    numbers = make_pipeline(
        SimpleImputer(strategy=impute), PolynomialFeatures(degree, include_bias=False), StandardScaler()
    )
    peer = make_column_transformer(
        (numbers, ["a", "b"]),
        (TfidfVectorizer(), "words"),
        (OneHotEncoder(handle_unknown="ignore"), ["colour"]),
        sparse_threshold=0,
    )
    ours = encoder_for(table, kinds, 20, impute=impute, polynomial=degree)(table)
    np.testing.assert_allclose(ours.toarray(), peer.fit(table[:20]).transform(table), atol=1e-12)


def test_a_gap_in_a_category_is_a_value_of_its_own():
    table = pd.DataFrame({"c": pd.Categorical(["a", None, "b"])})
    assert encoder_for(table, {"c": "categorical"}, 2)(table).tolist() == [[0, 1], [1, 0], [0, 0]]


def test_thousands_of_categories_stay_sparse_or_are_cut_to_the_commonest():
    table = pd.DataFrame({"c": pd.Categorical(list(map(str, [*range(5000), 4321])))})
    wide = encoder_for(table, {"c": "categorical"}, 5001)(table)
    narrow = encoder_for(table, {"c": "categorical"}, 5001, "dense")(table)
    assert sparse.issparse(wide)
    assert wide.shape == (5001, 5000)
    assert narrow.shape == (5001, 256)
    assert narrow[-1].sum() == 1


def test_a_polynomial_that_would_not_fit_in_memory_is_refused():
    table = pd.DataFrame(np.ones((100, 100))).add_prefix("x")
    with pytest.raises(ValueError, match="too many terms"):
        encoder_for(table, dict.fromkeys(table, "numeric"), 100, polynomial=6)
