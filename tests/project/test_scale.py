"""The scale benchmark's runaway scenario passes on a small class."""

from benchmarks.scale import time_with_runaways


def test_runaway_submissions_do_not_affect_others_or_leak_resources():
    assert all(time_with_runaways(size=100, jobs=2))
