import ast

import numpy as np
import pytest

from tests.support.common import ROOT


@pytest.fixture(params=[0, 1, 2])
def rng(request):
    return np.random.default_rng(request.param)


@pytest.fixture
def assert_example():
    """Return a function that compares a value under a statement's **Example.** with the reference's."""

    def assert_matches_statement(problem_id, printed_text, actual):
        (statement_path,) = ROOT.glob(f"assignments/*/{problem_id}.md")
        assert printed_text in statement_path.read_text("utf-8").partition("**Example.**")[2]
        expected = ast.literal_eval(printed_text.split("= ")[-1])
        assert np.shape(actual) == np.shape(expected)
        np.testing.assert_allclose(actual, expected, rtol=2e-3, atol=1e-12)

    return assert_matches_statement
