"""`mtkit.compute_metrics`, alone and inside a real trainer."""

import math
from types import SimpleNamespace

import numpy as np
import pytest

import mtkit
from mtkit.base.errors import InputError

WORDS = ["<pad>", "</s>", "the", "boat", "is", "late", "we", "wait"]
REFERENCES = ["the boat is late", "", "we wait"]


@pytest.fixture(scope="module")
def tokenizer():
    from tokenizers import Tokenizer, models, pre_tokenizers
    from transformers import PreTrainedTokenizerFast

    words = Tokenizer(models.WordLevel({word: id for id, word in enumerate(WORDS)}, "<pad>"))
    words.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    return PreTrainedTokenizerFast(tokenizer_object=words, pad_token="<pad>", eos_token="</s>")


def prediction(hypotheses, labels=()):
    def padded(rows):
        return np.array([row + [-100] * (max(map(len, rows)) - len(row)) for row in rows])

    return SimpleNamespace(predictions=padded(hypotheses), label_ids=padded(labels))


def test_in_a_seq2seq_trainer(tokenizer, tmp_path):
    import transformers

    transformers.set_seed(0)
    sizes = {"vocab_size": 8, "d_model": 32, "d_kv": 8, "d_ff": 32, "num_layers": 1, "num_heads": 2}
    config = transformers.T5Config(**sizes, decoder_start_token_id=0, dropout_rate=0.0)
    rows = [[*tokenizer(line)["input_ids"], 1] for line in REFERENCES]
    pairs = [{"input_ids": row, "labels": row} for row in rows]
    arguments = transformers.Seq2SeqTrainingArguments(
        tmp_path,
        max_steps=60,
        learning_rate=0.02,
        eval_strategy="steps",
        eval_steps=20,
        save_steps=20,
        per_device_eval_batch_size=2,
        predict_with_generate=True,
        metric_for_best_model="chrf++",
        use_cpu=True,
    )
    trainer = transformers.Seq2SeqTrainer(
        transformers.T5ForConditionalGeneration(config),
        arguments,
        data_collator=transformers.DataCollatorForSeq2Seq(tokenizer),
        train_dataset=pairs,
        eval_dataset=pairs,
        compute_metrics=mtkit.compute_metrics(tokenizer, metrics="chrf++,wer"),
    )
    trainer.train()
    assert (trainer.state.best_metric, trainer.evaluate()["eval_wer"]) == (100, 0)


def test_references_come_nested_by_segment(tokenizer):
    # As many references as segments, which no check could tell from the transposed form.
    compute = mtkit.compute_metrics(
        tokenizer, [np.array(["we wait", "the boat"]), ["is late", None]]
    )
    expected = mtkit.score(["the boat", "late"], [["we wait", "is late"], ["the boat", ""]])
    assert compute(prediction([[2, 3, 1], [5]])) == expected.to_dict()
    with pytest.raises(InputError, match="translated 1 segments"):
        compute(prediction([[2]]))


def test_empty_labels_and_looping_output_are_no_error(tokenizer):
    compute = mtkit.compute_metrics(tokenizer, metrics="wer")
    assert compute(prediction([[2] * 9000, [3]], [[2], [1]])) == {"wer": 100 * 4999}
    assert math.isnan(compute(prediction([[2]], [[1]]))["wer"])


def test_mistakes_are_named(tokenizer):
    with pytest.raises(InputError, match="Did you mean 'bleu'"):
        mtkit.compute_metrics(tokenizer, metrics="blue")
    logits = SimpleNamespace(predictions=(np.zeros((1, 2, 8)),), label_ids=np.ones((1, 2), int))
    with pytest.raises(InputError, match="predict_with_generate"):
        mtkit.compute_metrics(tokenizer)(logits)
