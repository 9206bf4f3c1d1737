"""scikit-learn's own checks, on every preprocessing estimator of ours that conf/ names."""

import pytest
from sklearn.utils import get_tags
from sklearn.utils.estimator_checks import check_estimator

from runner.config.library import Library
from runner.importing import instantiate, locate
from runner.steps.preprocessing.base import Preprocessor
from tests.examples import step_options

SETTINGS = {
    "Clip": {"lower": 0.5},
    "MapLevels": {"groups": {"low": [0, 1]}},
    "GroupAggregates": {"by": "x0", "stats": ["mean", "count"]},
    "FormulaTerms": {"formula": "~ ."},
    "Derive": {"expressions": {"twice": "2 * x0"}},
    "Extract": {"column": "x0", "pattern": r"(\d)", "number": True},
    "BaggedTrees": {"n_estimators": 2},
    "Isolation": {"n_estimators": 5},
    "TreeImportance": {"n_estimators": 3},
    "SequentialSelector": {"k": 1, "cv": 2},
    "RecursiveSelector": {"k": 1},
}
MAKE_WORDS = ("Bin", "MapLevels", "SplitText", "JoinColumns", "CleanText")
COMPARE_NUMBERS = (
    "check_estimators_pickle",
    "check_fit_idempotent",
    "check_methods_sample_order_invariance",
    "check_methods_subset_invariance",
    "check_pipeline_consistency",
    "check_transformer_data_not_an_array",
    "check_transformer_general",
)


def ours():
    library, found = Library(), {}
    for entry in step_options():
        node = library.option(entry.group, entry.option)
        target = str(node["_target_"])
        if entry.group != "model" and issubclass(locate(target), Preprocessor):
            found.setdefault(target.rpartition(".")[2], {"_target_": target})
    assert len(found) > 30
    return found


@pytest.mark.filterwarnings("ignore::UserWarning", "ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("name", ours())
def test_estimator_checks(name):
    estimator = instantiate(ours()[name] | SETTINGS.get(name, {}), seed=0)
    assert get_tags(estimator).input_tags.two_d_array
    # These checks subtract one output from another, which words don't allow.
    exempt = dict.fromkeys(COMPARE_NUMBERS, "its output is text") if name in MAKE_WORDS else {}
    results = check_estimator(estimator, expected_failed_checks=exempt, on_fail=None)
    failed = {
        r["check_name"]: str(r["exception"])[:200] for r in results if r["status"] == "failed"
    }
    assert failed == {}
