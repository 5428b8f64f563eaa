"""Install Python from conda-forge. The image's own, older Python runs this script."""

import asyncio
import os
import sys
from pathlib import Path

import rattler  # type: ignore[import-not-found]


async def install_python(version: str, prefix: str, cache_directory: str) -> None:
    """Install Python `version` and pip into `prefix`, with downloads in `cache_directory`."""
    records = await rattler.solve(
        ["conda-forge"],
        [f"python {version}.*", "pip"],
        gateway=rattler.Gateway(cache_dir=Path(cache_directory, "index")),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, cache_dir=Path(cache_directory, "packages"), show_progress=False)


if __name__ == "__main__":
    asyncio.run(install_python(*sys.argv[1:]))
    os._exit(0)  # the installation is complete, so the library's threads need no shutdown
