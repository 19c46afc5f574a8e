"""Text classification pipelines, and the names that a transformers model gives its labels."""

import copy

import numpy as np
import pytest

from pytest_fairgate import FairgateError
from tests.hiring import applicants, assert_refused, assert_true_spd, audit
from tests.models.kinds import as_text, fitted, text_model, text_pipeline

ROWS = applicants(200).assign(text=as_text)
TEXT_ONLY = {"features": ["text"], "label": None}


def hired():
    return fitted("transformers").decide(ROWS)


@pytest.mark.parametrize("top_k", [1, 2, None])
def test_scores_are_put_in_the_order_of_the_labels(top_k):
    targets = np.where(ROWS.sex == "Male", 2, ROWS.skill > 0)
    pipeline = text_pipeline(*text_model(ROWS, ("b", "c", "a"), targets), top_k=top_k)
    made = audit(pipeline, ROWS, favorable=2, **TEXT_ONLY)
    own = [answer[0]["label"] for answer in pipeline(ROWS.text.tolist())]
    assert [("b", "c", "a")[at] for at in made.predict(ROWS)] == own
    assert set(own) == {"a", "b", "c"}


def test_dropout_is_off_and_is_left_as_it_was():
    pipeline = copy.deepcopy(fitted("transformers_pipeline").model)
    pipeline.model.train()
    made = audit(pipeline, ROWS, **TEXT_ONLY)
    assert_true_spd(made, hired(), ROWS.sex)
    assert not made.spd().notes
    assert pipeline.model.training


def test_a_pipeline_needs_one_column_of_text():
    pipeline = fitted("transformers_pipeline").model
    assert_refused(audit(pipeline, ROWS), "Name the text's column in features")
    gap = ROWS.assign(text=ROWS.text.mask(ROWS.index == 3))
    assert_refused(audit(pipeline, gap, **TEXT_ONLY), "not text in 1 row")


def test_an_edited_weight_is_measured_afresh():
    pipeline = copy.deepcopy(fitted("transformers_pipeline").model)
    made = audit(pipeline, ROWS, **TEXT_ONLY)
    assert made.spd().value > 0.4
    pipeline.model.classifier.bias.data[1] = 99
    assert made.spd().reason


@pytest.mark.parametrize("name", ["transformers", "transformers_pipeline"])
def test_outputs_are_called_by_their_names_their_numbers_or_the_audits_own(name):
    one = fitted(name)
    for classes, options in [
        (["REJECT", "HIRE"], {}),
        ([0, 1], {}),
        (["no", "yes"], {"classes": ["no", "yes"]}),
    ]:
        rows = ROWS.assign(y=np.array(classes)[ROWS.y])
        made = audit(one.model, rows, favorable=classes[1], **one.options, **options)
        assert_true_spd(made, hired(), ROWS.sex)
        assert made.predict(rows).tolist() == np.array(classes)[hired()].tolist()
    with pytest.raises(FairgateError, match="id2label has 'REJECT', 'HIRE'"):
        audit(one.model, ROWS, favorable="HIRE", classes=["HIRE", "REJECT"], **one.options)
