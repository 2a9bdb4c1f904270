"""What the figures draw, measured in their SVG."""

import base64
import re
from xml.etree import ElementTree

import numpy as np
import pytest

from reportgen import results as r
from reportgen.analyses.residuals import Density
from reportgen.render import marks, palette
from reportgen.render.analyses.learning_curve import learning_panel
from reportgen.render.analyses.loss import loss_panel
from reportgen.render.analyses.residuals import residual_panels
from reportgen.render.canvas import SIZES, plot_area
from reportgen.render.context import ModelViewContext
from reportgen.render.plots.curves import Trace, curve_panel
from reportgen.render.plots.search import search_panels
from reportgen.render.plots.strokes import UNIT_MARGIN
from tests.render.samples import curves, dataset, model

STYLE = palette.line_style(0)


def svg(panel):
    return ElementTree.fromstring(base64.b64decode(panel.drawing.uri("half").partition(",")[2]))


def strokes(panel, colour=STYLE.colour):
    """The points of each line in that colour, as shares of the axes."""
    left, bottom, width, height = plot_area("half")
    paths = (path for path in svg(panel).iterfind("{*}path") if path.get("stroke") == colour)
    points = (
        np.array(re.findall(r"[ML] (\S+) (\S+)", path.get("d")), float) / SIZES["half"] for path in paths
    )
    return [(each * (1, -1) + (-left, 1 - bottom)) / (width, height) for each in points]


def texts(panel):
    return list(svg(panel).itertext())


@pytest.mark.parametrize(("space", "area"), [("roc", 0.1 * 0.4 + 0.9 * 0.9), ("pr", 0.8 * 0.9 + 0.2 * 0.45)])
def test_the_drawn_area_is_the_stated_one(space, area):
    (line,) = strokes(curve_panel(space, [Trace("forest", STYLE, curves())], 0.45))
    x, y = (line * (1 + 2 * UNIT_MARGIN) - UNIT_MARGIN).T
    assert np.trapezoid(y, x) == pytest.approx(area, abs=1e-3)


def test_a_search_over_decades_has_a_logarithmic_axis():
    trials = [r.Trial(params={"C": c}, score=score) for c, score in ((0.01, 0.6), (1, 0.9), (100, 0.7))]
    (panel,) = search_panels(trials, [1, 2, 0], 1, "Accuracy", STYLE)
    assert strokes(panel)[0][1][0] == pytest.approx(0.5, abs=1e-3)
    assert {"C", "0.01", "1", "100"} <= set(texts(panel))


def test_a_huge_search_stays_a_small_picture():
    scores = np.random.default_rng(0).random(20_000)
    trials = [r.Trial(params={"a": n % 100, "b": n // 100}, score=score) for n, score in enumerate(scores)]
    panel = search_panels(trials, np.argsort(-scores).tolist(), 0, "Accuracy", STYLE)[0]
    assert len(panel.drawing.uri("half")) < 150_000


def test_tiny_values_name_their_factor_and_every_cell_is_a_dot():
    ends = (0, 4e-6)
    density = Density(x_range=ends, y_range=ends, bins=4, columns=[0, 3], rows=[0, 3], counts=[9, 9])
    histogram = r.Histogram(edges=[-1e-6, 0, 1e-6], counts=[9, 9])
    residuals = r.Residuals(predicted_by_actual=density, residual_by_predicted=density, histogram=histogram)
    fit, _, spread = residual_panels(residuals, STYLE)
    assert "Actual (×1e−6)" in texts(fit)
    assert "Residual (×1e−6)" in texts(spread)
    assert len(strokes(fit)[0]) == 2


def test_training_and_held_out_lines_share_one_scale():
    context = ModelViewContext("mail", dataset(), 0.95, {}, model(), STYLE)
    loss = r.LossCurve(loss="log loss", train=[3, 1], validation=[3, 2])
    points = [r.LearningPoint(rows=10, train=3, held_out=3), r.LearningPoint(rows=20, train=1, held_out=2)]
    for panel in (*loss_panel(loss, context), *learning_panel(points, context)):
        training, held_out = strokes(panel, palette.TRAINING.colour)[0], strokes(panel)[0]
        assert held_out[1][1] == pytest.approx(training[:, 1].mean(), abs=1e-3)


def test_fifteen_models_differ_even_in_greyscale():
    assert len({(style.dashes, style.marker) for style in map(palette.line_style, range(15))}) == 15


def test_a_far_baseline_does_not_squeeze_the_models():
    models = [0.95, 0.96, 0.97, 0.99]
    assert marks.Scale.favouring(models, [0.5], 100).leaves_out(0.5)
    assert not marks.Scale.favouring(models, [0.93], 100).leaves_out(0.93)
