"""JSON whose keys are people, and no columns."""

import pytest

from pytest_fairgate import Audit, FairgateError


@pytest.mark.parametrize(
    "text",
    [
        '{"Zelda": {"sex": "F", "p": 1}, "Yuri": {"sex": "M", "p": 0}}',
        '{"Zelda": {"sex": "F", "p": 1}}\n{"Yuri": {"sex": "M", "p": 0}}',
        '{"Zelda": ["F", 1]}\n{"Yuri": ["M", 0]}',
        '{"Zelda": 1, "Yuri": 0}',
    ],
)
def test_they_are_not_listed_as_the_columns(tmp_path, text):
    file = tmp_path / "rows.jsonl"
    file.write_text(text)
    with pytest.raises(FairgateError) as caught:
        Audit.from_predictions(file, prediction="p", protected="sex", favorable=1).spd()
    assert "Zelda" not in str(caught.value)
