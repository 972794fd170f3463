import shutil

import numpy as np
import pytest
from playwright.sync_api import sync_playwright
from support import QUICK

import earwise
from earwise.evaluation.diagnosis import diagnose
from earwise.evaluation.history import Measurement

BROWSER = shutil.which("chromium") or shutil.which("google-chrome")
RECIPE = {
    "network": {"kind": "mlp", "context": 0},
    "augment": {"strength": 0},
    "optimiser": {"rate": 0.1},
}
RISING, FLAT = np.linspace(0, 1, 10), np.ones(10)


@pytest.fixture
def no_curves():
    """Here they are drawn."""


@pytest.mark.parametrize(
    ("train", "valid", "loss", "verdict", "advice"),
    [
        (
            0.7 + 0.3 * RISING,
            0.7 * FLAT,
            1 + abs(RISING - 1 / 3),
            "overfits from about epoch 4",
            "strength=0.5",
        ),
        (0.5 + 0.3 * RISING, 0.5 + 0.25 * RISING, 2 - RISING, "still improving", "longer"),
        (0.49 * FLAT, 0.48 * FLAT, FLAT, "underfits.", "context=8"),
        (0.15 * FLAT, 0.15 * FLAT, FLAT, "next to nothing", "rate"),
        (0.99 * FLAT, 0.98 * FLAT, FLAT, "converged", "Nothing"),
    ],
)
def test_curves_are_read_in_plain_words(train, valid, loss, verdict, advice):
    history = [
        Measurement(n, n, n, 0.1, 1, 1, *row)
        for n, row in enumerate(zip(train, loss, valid, strict=True), 1)
    ]
    diagnosis = diagnose(history, RECIPE, commonest_share=0.15)
    assert verdict in diagnosis.verdict and advice in diagnosis.advice


@pytest.mark.skipif(not BROWSER, reason="needs Chromium")
def test_reports_work_offline_in_a_browser(run, recordings, tmp_path):
    labels = recordings / "phones.ctm"
    labels.write_text(labels.read_text().replace(" ax\n", ' <i>"$x$\n'))
    other = earwise.train("phones", recordings, tmp_path / "a&b", steps=20, settings=QUICK)
    both = earwise.report([run, other], tmp_path / "both.html")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=BROWSER).new_page()
        fetched = []
        page.on("request", lambda request: fetched.append(request.url))
        page.goto(other.report.as_uri())
        assert fetched == [other.report.as_uri()]
        assert f"{other.scores.frame_accuracy:.3f}" in page.inner_text("#scores")
        assert '<i>"$x$' in page.inner_text(".matrix") and not page.locator("i").count()
        assert page.evaluate("[...document.images].filter(i => i.naturalWidth).length") == 5
        seconds = page.locator("audio").first.evaluate(
            "a => new Promise((done, fail) => "
            "{ a.onloadedmetadata = () => done(a.duration); a.onerror = fail; a.load() })"
        )
        assert seconds == pytest.approx(2.5)

        page.goto(both.as_uri())
        differences = page.inner_text(".settings")
        assert "a&b" in differences and "network.width" in differences
        assert "optimiser.kind" not in differences
        assert page.locator(".verdict").count() == 2
