"""Which pyproject.toml configures a folder. In a monorepo it need not be the nearest."""

from pathlib import Path

from pytest_fairgate.gate.config import Config, load_config, nearest_pyproject


def config_for(folder: Path) -> Config:
    """The nearest configuration in or above `folder`, within its repository; else an empty one."""
    for above in (folder, *folder.parents):
        config = load_config(above / "pyproject.toml")
        if config.table:
            return config
        if (above / ".git").exists():
            break
    return load_config(nearest_pyproject(folder))
