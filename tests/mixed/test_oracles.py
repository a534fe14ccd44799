"""Fits against stored results from R's lme4, lmerTest and ordinal."""

import json

import numpy as np
import pandas as pd
import pytest

from evaluation.stats.mixed import fit

CASES = """binary_10k crowd_100k crowd_100k_intercepts crowd_100k_intercepts_ml gs2011 gs2011_ordinal insteval
insteval_ml latin_maximal latin_zerocorr ml2010 ordinal_10k singular sleepstudy sleepstudy_ml verbagg wine"""


@pytest.mark.parametrize("case", CASES.split())
def test_fit_matches_r(shared_data, case):
    expected = json.loads((shared_data / "oracles" / f"{case}.json").read_text())
    data = pd.read_csv(shared_data / "oracles" / expected["data"])

    found = fit(
        data, expected["formula"], family=expected["family"], reml=expected["method"] == "REML"
    ).to_dict()

    assert json.loads(json.dumps(found, allow_nan=False)) == found
    assert found["converged"]
    for key in ("formula", "family", "link", "method", "n", "levels", "singular"):
        assert found[key] == expected[key]
    assert found["loglik"] == pytest.approx(expected["loglik"], abs=1e-4)
    assert (found["residual_sd"] or 0) == pytest.approx(expected["residual_sd"] or 0, rel=1e-4)
    for table in ("fixed", "thresholds"):
        for ours, theirs in zip(found[table] or [], expected[table] or [], strict=True):
            assert ours["term"] == theirs["term"]
            assert ours["estimate"] == pytest.approx(theirs["estimate"], abs=1e-3 * theirs["se"])
            assert ours["se"] == pytest.approx(theirs["se"], rel=1e-3)
            if "df" in theirs:
                assert ours["df"] == pytest.approx(theirs["df"], rel=5e-3)
            if "p" in theirs:
                assert ours["p"] == pytest.approx(theirs["p"], rel=1e-2, abs=1e-9)
    covariances = {(term["group"], *term["terms"]): term["covariance"] for term in found["random"]}
    assert len(covariances) == len(expected["random"])
    for term in expected["random"]:
        scale = np.max(term["covariance"])
        np.testing.assert_allclose(
            covariances[term["group"], *term["terms"]], term["covariance"], atol=2e-3 * scale
        )


def test_ordinal_fit_converges_where_clmm_fails(shared_data):
    data = pd.read_csv(shared_data / "oracles" / "ml2010.csv.gz")

    found = fit(data, "y ~ type + (1 | rater) + (1 | item)", family="ordinal")

    assert found.converged
    assert found.loglik > -8349.5437  # What the interlace-lme package reaches.
