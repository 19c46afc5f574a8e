"""The limits that a project's tests put on a configured audit, which only pytest can find."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any


@contextmanager
def collecting_markers(root: Path, audit: str) -> Iterator[list[dict[str, Any]]]:
    """Yields a list that has each marker's limits when the block ends. pytest runs meanwhile."""
    found: list[dict[str, Any]] = []
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "markers.json"
        command = [sys.executable, "-m", "pytest", "--collect-only", f"--fairgate-markers={file}"]
        quiet = subprocess.DEVNULL
        with subprocess.Popen(command, cwd=root, stdin=quiet, stdout=quiet, stderr=quiet) as pytest:
            yield found
        if file.exists():
            found += json.loads(file.read_text(encoding="utf-8")).get(audit, [])
    if pytest.returncode not in (0, 5):  # 5 means that there are no tests
        print("pytest cannot collect all the tests, so limits in their markers may be missed.")
