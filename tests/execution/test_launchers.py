"""A submission gets the same results whichever launcher starts its process."""

from contextlib import closing

import psutil

from grader.execution import launchers
from grader.execution.launchers import SpawnLauncher
from grader.models.sandbox import SandboxConfig
from tests.support.common import list_statuses, make_source_with_double


def test_spawned_and_forked_processes_give_equal_results(grade):
    with closing(SpawnLauncher()) as launcher:
        for body in ("return 2 * x", "print(x); return x", "while True: pass"):
            record = grade(make_source_with_double(body), launcher=launcher)
            assert record.result.problems == grade(make_source_with_double(body)).result.problems
        record = grade(make_source_with_double("__import__('os')._exit(1)"), launcher=launcher)
        assert list_statuses(record)[:2] == ["error", "passed"]


def test_least_recently_used_fork_server_is_closed(monkeypatch):
    monkeypatch.setattr(launchers, "_MAX_SERVER_COUNT", 1)
    with closing(launchers.open_launcher(SandboxConfig(["numpy", "scipy"], "required"))) as launcher:
        server_pids = []
        for libraries in ([], ["scipy.special"]):
            server_pids.append(psutil.Process(launcher.start(libraries).pid).ppid())
            launcher.stop()
        assert list(map(psutil.pid_exists, server_pids)) == [False, True]
