"""The global state of optional libraries. No function here imports a library that is not yet loaded."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import wraps
from typing import Any


def seed_libraries(seed: int) -> None:
    """Seed the global generators of PyTorch and SymPy with `seed`."""
    if torch := sys.modules.get("torch"):
        torch.default_generator.manual_seed(seed)  # `torch.manual_seed` also queues a call for each device
    if sympy_random := sys.modules.get("sympy.core.random"):
        sympy_random.seed(seed)


@contextmanager
def preserve_library_settings() -> Iterator[None]:
    """Restore the global settings of each loaded library on exit."""
    with ExitStack() as contexts:
        for name, preserve_settings in _PRESERVERS_BY_MODULE.items():
            if module := sys.modules.get(name):
                contexts.enter_context(preserve_settings(module))
        yield


@contextmanager
def _preserve_torch_settings(torch: Any) -> Iterator[None]:
    dtype, device = torch.get_default_dtype(), torch.get_default_device()
    is_grad_enabled, rng_state = torch.is_grad_enabled(), torch.get_rng_state()
    anomaly_settings = torch.is_anomaly_enabled(), torch.is_anomaly_check_nan_enabled()
    is_deterministic = torch.are_deterministic_algorithms_enabled()
    try:
        yield
    finally:
        torch.set_rng_state(rng_state)
        torch.set_default_dtype(dtype)
        torch.set_grad_enabled(is_grad_enabled)
        torch.set_anomaly_enabled(*anomaly_settings)
        if torch.get_default_device() != device:  # any explicit default device slows every operation
            torch.set_default_device(None if device.type == "cpu" else device)
        if torch.are_deterministic_algorithms_enabled() != is_deterministic:
            torch.use_deterministic_algorithms(is_deterministic)


def _flatten_options(options: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in options.items():
        if isinstance(value, dict):
            yield from _flatten_options(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


@contextmanager
def _preserve_pandas_options(pandas: Any) -> Iterator[None]:
    options = vars(pandas.options).get("d", {})  # pandas has no public function that returns all options
    saved_options = dict(_flatten_options(options))
    try:
        yield
    finally:
        for name, value in list(_flatten_options(options)):
            if saved_options.get(name, value) is not value:
                pandas.set_option(name, saved_options[name])


_PRESERVERS_BY_MODULE: dict[str, Callable[[Any], AbstractContextManager[Any]]] = {
    "torch": _preserve_torch_settings,
    "pandas": _preserve_pandas_options,
    "sklearn": lambda sklearn: sklearn.config_context(),
    "mpmath": lambda mpmath: mpmath.workprec(mpmath.mp.prec),
}


def limit_library_threads() -> None:
    """Make PyTorch and OpenMP use one thread, since each thread counts against the limits."""
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(1)
    if threadpoolctl := sys.modules.get("threadpoolctl"):  # scikit-learn imports it
        threadpoolctl.threadpool_limits(1)


@contextmanager
def run_workers_in_process() -> Iterator[None]:
    """Make joblib's `n_jobs` and the `num_workers` of PyTorch's `DataLoader` start no process."""
    with ExitStack() as contexts:
        if joblib := sys.modules.get("joblib"):
            contexts.enter_context(joblib.parallel_config(backend="sequential"))
            if "OMP_NUM_THREADS" not in os.environ:  # without it, scikit-learn reads the core count in /sys
                os.environ["OMP_NUM_THREADS"] = "1"
                contexts.callback(os.environ.pop, "OMP_NUM_THREADS", None)
        if torch_data := sys.modules.get("torch.utils.data"):
            initialize_loader = torch_data.DataLoader.__init__

            @wraps(initialize_loader)
            def initialize_without_workers(loader: Any, *args: Any, **kwargs: Any) -> None:
                initialize_loader(loader, *args, **kwargs)
                vars(loader).update(num_workers=0, timeout=0)

            torch_data.DataLoader.__init__ = initialize_without_workers
            contexts.callback(setattr, torch_data.DataLoader, "__init__", initialize_loader)
        yield
