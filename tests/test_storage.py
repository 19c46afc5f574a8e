"""Files are written whole or not at all."""

import pytest

from pytest_fairgate.errors import FairgateError
from pytest_fairgate.storage import write_atomically


@pytest.mark.parametrize(
    ("content", "stored"), [("é\r\n\n", b"\xc3\xa9\r\n\n"), (b"\x80\x00\r\n", b"\x80\x00\r\n")]
)
def test_text_and_bytes_are_stored_as_given(tmp_path, content, stored):
    write_atomically(tmp_path / "new/file", content)
    assert [file.read_bytes() for file in (tmp_path / "new").iterdir()] == [stored]


def test_a_failed_write_is_an_error_and_leaves_nothing(tmp_path):
    (tmp_path / "folder").mkdir()
    with pytest.raises(FairgateError, match="Cannot write"):
        write_atomically(tmp_path / "folder", b"content")
    assert [path.name for path in tmp_path.iterdir()] == ["folder"]
