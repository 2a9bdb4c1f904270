import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.utils.class_weight import compute_sample_weight

from reportgen.models.balancing import class_weighted, oversampled, smote, undersampled

truths = st.lists(st.sampled_from([0, 0, 0, 2, 3]), min_size=1, max_size=30).map(np.array)


@given(truths)
def test_class_weights_are_those_of_scikit_learn(truth):
    np.testing.assert_allclose(class_weighted(truth, None), compute_sample_weight("balanced", truth))


@given(truths)
def test_resampling_gives_every_class_the_size_of_the_largest_or_the_smallest(truth):
    sizes = np.unique_counts(truth).counts
    more, fewer = oversampled(truth, seed=1), undersampled(truth, seed=1)
    assert set(np.unique_counts(truth[more]).counts) == {sizes.max()}
    assert set(more) == set(range(len(truth)))
    assert np.unique_counts(truth[fewer]).counts.tolist() == [sizes.min()] * len(sizes)
    assert len(set(fewer)) == len(fewer)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
@settings(max_examples=15)
@given(truth=truths)
def test_smote_stays_within_each_class_and_gives_whole_categories(form, truth):
    random = np.random.default_rng(0)
    matrix = np.column_stack(
        [10 * truth + random.random(len(truth)), np.eye(3)[random.integers(0, 3, len(truth))]]
    )
    made, classes, weights = smote(form(matrix), truth, truth + 1.0, indicators=3, seed=0)
    made = made.toarray() if sparse.issparse(made) else made
    assert len(set(np.unique_counts(classes).counts)) == 1
    assert (made[: len(truth)] == matrix).all()
    assert (made[:, 0] // 10 == classes).all()
    assert (np.sort(made[:, 1:]) == [0, 0, 1]).all()
    assert (weights == classes + 1).all()
