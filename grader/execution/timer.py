"""The timer that every backend uses for timeouts."""

POLL_SECONDS = 0.05


class ExecutionTimer:
    """Sums CPU time and sleep time, not wall time, so that a busy machine causes no timeout."""

    def __init__(self) -> None:
        self.elapsed_seconds = 0.0
        self.last_cpu_seconds: float | None = None
        self._deadline = 0.0

    @property
    def is_expired(self) -> bool:
        return self.elapsed_seconds > self._deadline

    def set_timeout(self, seconds: float) -> None:
        """Expire once `seconds` more have been counted."""
        self._deadline = self.elapsed_seconds + seconds

    def restart(self, timeout_seconds: float) -> None:
        """Set `timeout_seconds` for a new request, and count no CPU time until the next sample."""
        self.last_cpu_seconds = None
        self.set_timeout(timeout_seconds)

    def add_sample(self, cpu_seconds: float, wait_seconds: float = 0.0) -> None:
        """Count the increase of the clock `cpu_seconds` since the last sample, or `wait_seconds` if more."""
        increase = 0.0 if self.last_cpu_seconds is None else cpu_seconds - self.last_cpu_seconds
        self.last_cpu_seconds = cpu_seconds
        self.elapsed_seconds += max(increase, wait_seconds)
