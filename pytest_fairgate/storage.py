"""Files that users keep: written whole or not at all, and read only if this version can."""

import json
import os
from pathlib import Path
from typing import Any, TypeVar

from pytest_fairgate.errors import FairgateError

Content = TypeVar("Content")


def write_atomically(path: Path, content: str | bytes) -> None:
    """A process killed at any point leaves either the old file or the new one. Text is UTF-8."""
    path = path.resolve()  # through a link, not over it
    temporary = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with temporary.open("wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            temporary.chmod(path.stat().st_mode)
        temporary.replace(path)
    except OSError as error:
        raise FairgateError(f"Cannot write {path}: {error}") from error
    finally:
        if temporary.exists():
            temporary.unlink()


def read_versioned(path: Path, shape: type[Content], version: int, kind: str) -> Content:
    """The JSON in `path`, checked against `shape`. `kind` names the file in errors."""
    import msgspec

    try:
        text = path.read_text(encoding="utf-8-sig")
        if any(line.startswith("<<<<<<<") for line in text.splitlines()):
            raise FairgateError(f"The {kind} {path} has merge conflict markers. Resolve them.")
        content: Any = json.loads(text)
        found = content.get("format_version") if isinstance(content, dict) else None
        if isinstance(found, int) and found > version:
            raise FairgateError(
                f"The {kind} {path} has format {found}, and this pytest-fairgate reads up to "
                f"{version}. Upgrade pytest-fairgate."
            )
        return msgspec.convert(content, shape)
    except OSError as error:
        raise FairgateError(f"Cannot read the {kind} {path}: {error.strerror}.") from error
    except (ValueError, msgspec.ValidationError) as error:
        raise FairgateError(
            f"{path} is not a whole {kind}: {error}. Restore it from version control, or delete "
            "it and write it again."
        ) from error
