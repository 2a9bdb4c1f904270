import re

import numpy as np
import pytest

from tests.audit.building import findings, honest, noise


def test_the_column_that_carries_the_signal_is_named_with_its_share():
    table = honest("regression", 3000)
    (found,) = findings(table.assign(y=table.y + 2 * table.a), "dominant_feature")
    assert (found.column, found.severity) == ("a", "note")
    # y = 3a + b + noise, so R² is 10/11 with a and 1/11 without. Bins lose a little of it.
    shares = [float(share) for share in re.findall(r"([\d.]+)%", found.message)]
    assert shares == pytest.approx([100 * 10 / 11, 100 / 11], abs=5)


def test_a_column_that_another_can_replace_does_not_dominate():
    table = honest("regression", 1000)
    assert not findings(
        table.assign(y=table.y + 2 * table.a, twin=table.a + noise(1000) / 5), "dominant_feature"
    )


def test_noise_has_no_dominant_column():
    assert not findings(honest().assign(y=np.arange(300) % 2, c=noise()), "dominant_feature")


def marked(marker, values):
    return honest().assign(x=np.where(np.arange(300) % 10 == 0, marker, values))


@pytest.mark.parametrize(
    ("marker", "values"),
    [
        (0, 70 + 10 * noise()),
        (-1, np.exp(noise())),
        (999, 40 + np.arange(300) % 50),
        (-999, noise()),
        (99, np.arange(300) % 5),
    ],
)
def test_a_marker_that_lies_apart_is_noted_until_it_is_declared(marker, values):
    (found,) = findings(marked(marker, values), "disguised_missing")
    assert f'"x" is {marker} in 30 rows' in found.message
    assert not findings(marked(marker, values), "disguised_missing", roles={"missing": {"x": [marker]}})


@pytest.mark.parametrize(
    ("marker", "values"),
    [
        (0, np.arange(300) % 13),
        (0, 100 * np.exp(2 * noise())),
        (-1, np.tanh(noise())),
        (99, np.arange(300) % 99),
        (-1, np.arange(300) % 2),
    ],
)
def test_a_value_that_belongs_to_its_column_is_no_marker(marker, values):
    assert not findings(marked(marker, values), "disguised_missing")
