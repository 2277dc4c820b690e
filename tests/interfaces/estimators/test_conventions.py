import pytest
from sklearn.utils.estimator_checks import check_estimator

from psvopt import SVM, SVMCV, SVR, OneClassSVM, ReducedSVC

# `SVC` fails these too: its tolerance is far wider than theirs.
FAILED_BY_SVC = {f"check_sample_weight_equivalence_on_{kind}_data" for kind in ("dense", "sparse")}


@pytest.mark.parametrize(
    ("estimator", "excused"),
    [
        (SVM(C=1), set()),
        (SVMCV([1], "rbf", 2, gamma="auto"), set()),
        (SVR(gamma="auto"), set()),
        (OneClassSVM(gamma="auto"), set()),
        (ReducedSVC(), FAILED_BY_SVC),
    ],
)
def test_scikit_learns_checks(estimator, excused):
    results = check_estimator(estimator, on_fail=None, on_skip=None)
    failed = {it["check_name"]: it["exception"] for it in results if it["status"] == "failed"}
    assert len(results) > 45
    assert failed.keys() <= excused, failed
