"""A self-test distinguishes a function that is not started from one that is missing for another reason."""

import pytest

from grader.student.bundle import open_bundle
from grader.student.kernel import KernelTester
from grader.student.selftest import SelfTestRunner
from tests.support.common import write_files

DOUBLE_STUB_SOURCE = "def double(x):\n    raise NotImplementedError\n"
MISSPELT_SOURCE = "def Double(x):\n    return 2 * x\n"


@pytest.mark.parametrize(
    ("source", "missing_reason", "status"),
    [
        (DOUBLE_STUB_SOURCE, "not_started", "not_started"),
        ("x = 1\n", "not_found", "missing"),
        (MISSPELT_SOURCE, None, "missing"),
        (DOUBLE_STUB_SOURCE + MISSPELT_SOURCE, None, "missing"),
    ],
)
def test_status_in_files_follows_missing_reason(bundle, source, missing_reason, status):
    (bundle / "basics.ipynb").unlink()
    with SelfTestRunner(open_bundle(write_files(bundle, {"basics.py": source}))) as runner:
        self_test = runner.run_self_test(["double"])
    assert self_test.target_results["double"][0].missing_reason == missing_reason
    assert self_test.get_status(self_test.result.problems[0]) == status


@pytest.mark.parametrize(
    ("source", "status"),
    [
        (DOUBLE_STUB_SOURCE, "not_started"),
        ("", "not_started"),
        (MISSPELT_SOURCE, "missing"),
        ("double = 2", "error"),
        ("def double(x):\n    return 2 * x\n", "passed"),
    ],
)
def test_status_in_kernel(bundle, source, status):
    namespace = {"__name__": "__main__"}
    exec(source, namespace)
    self_test = KernelTester(open_bundle(bundle), namespace).run_self_test(["double"])
    assert self_test.get_status(self_test.result.problems[0]) == status
