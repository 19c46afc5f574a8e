"""Answers that are kept in a folder between runs, with no input in the clear.

A file only grows, by one line for each answer, so a run that is killed loses at most that line.
"""

import hashlib
import json
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

from pytest_fairgate.errors import FairgateError


class Store:
    """The answers of one function. A `key` is the digest of an input and a repeat's number."""

    def __init__(self, folder: Path, fingerprint: str) -> None:
        self._path = folder / f"{fingerprint[:32]}.answers-1"
        self._lines: dict[bytes, list[bytes]] = {}
        self._file: BinaryIO

    @contextmanager
    def opened(self) -> Iterator[None]:
        """Other processes wait meanwhile, and so never pay for the same answer too."""
        from filelock import FileLock  # slow to import

        with ExitStack() as stack:
            with self._writing():
                self._path.parent.mkdir(parents=True, exist_ok=True)
                stack.enter_context(FileLock(self._path.with_suffix(".lock")))
                self._file = stack.enter_context(self._path.open("a+b", buffering=0))
                self._file.seek(0)
                self._lines = {}
                for line in self._file.read().splitlines():
                    name, _, sealed = line.partition(b" ")
                    self._lines.setdefault(name, []).append(sealed)
            yield

    def get(self, key: bytes) -> list[Any]:
        """The answer in a list, which is empty if there is none."""
        for sealed in self._lines.get(_name(key), ()):
            with suppress(ValueError, zlib.error):  # a line that was cut short or damaged
                return [json.loads(zlib.decompress(_masked(bytes.fromhex(sealed.decode()), key)))]
        return []

    def add(self, key: bytes, answer: Any) -> None:
        sealed = _masked(zlib.compress(json.dumps(answer).encode()), key).hex().encode()
        with self._writing():  # the newline comes first, to end any line that was cut short
            self._file.write(b"\n" + _name(key) + b" " + sealed)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise FairgateError(
                f"Cannot keep answers in {self._path.parent}: {error.strerror}. Give cache a "
                "folder that can be written to."
            ) from error


def _name(key: bytes) -> bytes:
    return hashlib.sha256(key).hexdigest()[:32].encode()


def _masked(content: bytes, key: bytes) -> bytes:
    """An answer may quote its input, so only someone who has the input can read it."""
    mask = hashlib.shake_256(key).digest(len(content))
    return bytes(one ^ other for one, other in zip(content, mask, strict=True))
