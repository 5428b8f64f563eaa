"""The limit on a child's address space, at which NumPy raises a clean MemoryError."""

import os
import resource

from grader.execution.child import MemoryLimiter
from grader.execution.confinement.linux import lower_limit
from grader.execution.emulation import limit_thread_stacks


class AddressSpaceLimiter(MemoryLimiter):
    """Limits memory with RLIMIT_AS. Create it before the process is confined."""

    def __init__(self) -> None:
        self._statm_descriptor = os.open("/proc/self/statm", os.O_RDONLY)  # cannot be opened once confined

    def _read_size_bytes(self) -> int:
        return int(os.pread(self._statm_descriptor, 64, 0).split()[0]) * resource.getpagesize()

    def set_limit(self, megabytes: int) -> None:
        """Allow the address space to grow by `megabytes`."""
        self._baseline_bytes, self._limit_bytes = self._read_size_bytes(), megabytes * 2**20
        lower_limit(resource.RLIMIT_AS, self._baseline_bytes + self._limit_bytes)
        limit_thread_stacks(self._limit_bytes)

    def get_used_fraction(self) -> float:
        """Return the growth of the address space since `set_limit`, as a fraction of the limit."""
        return (self._read_size_bytes() - self._baseline_bytes) / self._limit_bytes
