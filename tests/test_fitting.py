import json
import random

import pytest

from olera_scrapy.fitting import fit, folds
from olera_scrapy.linear import Weights


def test_fitting_finds_the_weights_that_made_the_labels():
    truth, dice = Weights({"bias": -1.0, "helps": 2.5, "harms": -1.5}), random.Random(1)
    rows = [{"bias": 1, "helps": dice.random(), "harms": dice.randrange(2)} for _ in range(4000)]
    found = fit(rows, [dice.random() < truth.probability(row) for row in rows], strength=0.01)
    assert found.by_feature == pytest.approx(truth.by_feature, abs=0.25)
    assert [name for name, _ in found.evidence({"helps": 1, "harms": 1, "unknown": 1})] == ["helps", "harms"]


def test_a_feature_that_no_example_has_keeps_its_prior_weight():
    found = fit([{"seen": 1}, {"seen": -1}], [True, False], prior=Weights({"unseen": 3.0}))
    assert json.loads(found.dumps())["unseen"] == 3.0
    assert found.by_feature["seen"] > 0


def test_a_group_stays_in_one_fold():
    groups = [f"site {at % 7}" for at in range(70)]
    split = folds(groups, 3)
    assert len(set(zip(groups, split, strict=True))) == 7
    assert set(split) == {0, 1, 2}
