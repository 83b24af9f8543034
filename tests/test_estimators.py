import pickle

import moves
import numpy as np
from numpy.testing import assert_allclose
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from streamhd import SWarp
from streamhd.estimators import SeriesClassifier, SeriesTransformer, SWarpTransformer

UNEQUAL = [moves.take(name, number)[1].T for name in moves.TAUGHT for number in range(4)]
EQUAL = np.array([case[:, :50] for case in UNEQUAL])
LABELS = np.repeat([30, 10, 20], 4)


def test_the_swarp_transformer_passes_scikit_learns_checks():
    results = check_estimator(SWarpTransformer(dim=64), on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 30
    assert_allclose(
        SWarpTransformer(64).fit_transform(EQUAL[0].T), SWarp(3, 64)(EQUAL[0].T), atol=1e-4
    )


def test_series_of_equal_and_unequal_lengths_cross_validate():
    for cases in EQUAL, UNEQUAL:
        for model in SeriesClassifier(), make_pipeline(SeriesTransformer(), RidgeClassifier()):
            assert list(cross_val_score(model, cases, LABELS, cv=2)) == [1, 1]


def test_a_grid_search_gives_a_model_that_pickles():
    search = GridSearchCV(SeriesClassifier(), {"kind": ["events", "states"]}, cv=2).fit(
        UNEQUAL, LABELS
    )
    assert list(pickle.loads(pickle.dumps(search)).predict(UNEQUAL)) == list(LABELS)
