"""The Landlock rules that restrict student code to its readable paths and its scratch directory."""

import os
from pathlib import Path

import py_landlock as landlock
from py_landlock import AccessFs
from py_landlock.abi import get_supported_fs

_READ_ACCESS = AccessFs.READ_FILE | AccessFs.READ_DIR
_WRITE_ACCESS = AccessFs.WRITE_FILE | AccessFs.TRUNCATE
_MODIFY_DIRECTORY_ACCESS = (
    AccessFs.MAKE_DIR | AccessFs.MAKE_REG | AccessFs.REMOVE_DIR | AccessFs.REMOVE_FILE | AccessFs.REFER
)


def has_landlock() -> bool:
    """Return whether the kernel supports Landlock."""
    try:
        return landlock.get_abi_version() >= 1
    except landlock.LandlockError:
        return False


class LandlockRules:
    """One ruleset for all children, with read access to `readable_paths`.

    Each child closes the ruleset's descriptor first, since student code could add rules through it.
    """

    def __init__(self, readable_paths: list[Path]) -> None:
        self._access_by_path = {
            path: _READ_ACCESS if path.is_dir() else AccessFs.READ_FILE for path in readable_paths
        }
        self._access_by_path[Path(os.devnull)] = AccessFs.READ_FILE | _WRITE_ACCESS
        self._ruleset: landlock.RulesetFd | None = None
        self._descriptors: list[int] = []

    def create_ruleset(self, scratch_directory: Path) -> None:
        """Create the ruleset, with write access to `scratch_directory`. Repeat it if that is recreated."""
        self._close_descriptors()
        supported_access = get_supported_fs(landlock.get_abi_version())
        self._ruleset = landlock.create_ruleset(landlock.RulesetAttr(supported_access, 0, 0))
        self._descriptors.append(self._ruleset)
        for path, access in (
            self._access_by_path
            | {scratch_directory: _READ_ACCESS | _WRITE_ACCESS | _MODIFY_DIRECTORY_ACCESS}
        ).items():
            # Kept open: on WSL 2's 9p mounts, a closed path gets a new inode, which lacks the rule.
            self._descriptors.append(os.open(path, os.O_PATH))
            landlock.add_rule(
                self._ruleset, landlock.PathBeneathAttr(access & supported_access, self._descriptors[-1])
            )

    def apply(self) -> None:
        """Restrict the current process, and close the ruleset's descriptors."""
        assert self._ruleset is not None
        landlock.restrict_self(self._ruleset, None)
        self._close_descriptors()

    def _close_descriptors(self) -> None:
        while self._descriptors:
            os.close(self._descriptors.pop())
