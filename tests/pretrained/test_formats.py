"""Tags, characters and prompts."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from transformers import AutoTokenizer

from mtkit import InputError
from mtkit.baselines import ParallelText
from mtkit.baselines.pretrained.model import Base
from mtkit.baselines.pretrained.settings import PretrainedSettings
from mtkit.baselines.pretrained.vocabulary import Additions


def format_of(folder, pair, **settings):
    base = Base(str(folder), tuple(pair.split("-")))
    return base.format(PretrainedSettings(**settings), Additions())


@pytest.mark.parametrize(
    ("family", "source", "target", "text", "prefix"),
    [
        ("nllb", "eng_Latn", "deu_Latn", "river road.", ["</s>", "deu_Latn"]),
        ("m2m100", "en", "de", "river road.", ["</s>", "__de__"]),
        ("mbart50", "en_XX", "de_DE", "river road.", ["</s>", "de_DE"]),
        ("mbart", "en_XX", "de_DE", "river road.", ["de_DE"]),
        ("marian", None, None, ">>deu<< river road.", ["<pad>"]),
        ("t5", None, None, "translate English to German: river road.", ["<pad>"]),
    ],
)
def test_a_pair_is_written_as_the_familys_tokenizer_writes_it(
    tiny, family, source, target, text, prefix
):
    languages = {"src_lang": source, "tgt_lang": target} if source else {}
    tokenizer = AutoTokenizer.from_pretrained(tiny(family), **languages)
    format = format_of(tiny(family), "en-de")
    assert format.input("river road.", 100) == tokenizer(text).input_ids
    assert tokenizer.convert_ids_to_tokens(format.prefix) == prefix
    labels = [n for n in tokenizer(text_target="Fluss.").input_ids if n not in format.prefix[-1:]]
    assert format.output("Fluss.") == labels


@pytest.mark.parametrize(
    ("family", "pair", "tags", "new"),
    [
        ("nllb", "bn-ur", ["ben_Beng", "urd_Arab"], 0),
        ("nllb", "ar-fa", ["arb_Arab", "pes_Arab"], 0),
        ("nllb", "zh-zh_hant", ["zho_Hans", "zho_Hant"], 0),
        ("nllb", "ne-or", ["npi_Deva", "ory_Orya"], 0),
        ("nllb", "ko-ja", ["kor_Hang", "jpn_Jpan"], 0),
        ("nllb", "tl-sw", ["tgl_Latn", "swh_Latn"], 0),
        ("nllb", "ks_deva-ks", ["kas_Deva", "kas_Arab"], 0),
        ("nllb", "kha-mni_mtei", ["kha_Latn", "mni_Mtei"], 2),
        ("m2m100", "ta-ur_latn", ["__ta__", "__ur_latn__"], 1),
        ("mbart50", "te-ml", ["te_IN", "ml_IN"], 0),
        ("mbart", "hi-bn", ["hi_IN", "bn_XX"], 1),
        ("marian", "de-en", [">>eng<<"], 0),
        ("madlad", "en-de", ["<2de>"], 0),
        ("madlad", "en-bn", ["<2bn>"], 1),
    ],
)
def test_tags_follow_the_track(tiny, family, pair, tags, new):
    format = format_of(tiny(family), pair)
    assert list(format.tags.values()) == tags
    assert format.vocabulary.additions.tags == tags[len(tags) - new :]


def test_an_unknown_language_needs_training_or_a_borrowed_tag(trained, pairs):
    with pytest.raises(InputError, match="does not know kha_Latn"):
        trained("nllb", "en-kha", text=pairs("en", "de"), steps=0)
    borrowed = trained("nllb", "en-kha", text=pairs("en", "de"), steps=0, target_tag="lus_Latn")
    assert borrowed.format.prefix[1] == borrowed.format.vocabulary.ids["lus_Latn"]


@pytest.mark.parametrize("family", ["t5", "marian", "m2m100", "mbart50", "nllb"])
def test_any_mix_of_old_and_new_characters_survives(tiny, pairs, family):
    vocabulary = format_of(tiny(family), "en-bn").vocabulary
    odd = ["র\u200d্য", "naïve", "^]\\", "-", "।"]
    vocabulary.extend({"source": ["river"], "target": [*pairs("en", "bn").targets, *odd]})
    assert len(vocabulary.encode(["বাজার নদী"], "target")[0]) <= 5

    @settings(max_examples=40)
    @given(st.lists(st.sampled_from([*odd, "নদী", "বাজার", "দ", "river", "?", ".", " ", " "])))
    def survives(parts):
        line = " ".join("".join(parts).split())
        assert vocabulary.decode(vocabulary.encode([line], "target")[0]) == line

    survives()


def test_a_prompt_shows_the_most_similar_pairs_and_never_the_answer(trained):
    text = ParallelText(["rain", "small house", "a small house", "road"], list("ABCD"))
    format = trained("llama", text=text, steps=0, examples=2).format
    decode = format.vocabulary.tokenizer.decode
    prompt = decode(format.input("small house", 400))
    assert prompt.index("German: C") < prompt.index("German: B") and "German: A" not in prompt
    assert prompt.endswith("<user>\nEnglish: small house</s>\n<assistant>\nGerman:")
    assert "German: B" not in decode(format.input("small house", 400, hidden="B"))
    shorter = decode(format.input("small house", len(format.input("small house", 400)) - 1))
    assert "German: B" in shorter and "German: C" not in shorter


@pytest.mark.parametrize(
    ("source", "answer", "expected"),
    [
        ("A boat.", " Ein Boot.\n\nI hope this helps!", "Ein Boot."),
        ("A boat.", " Sure! Here it is:\n\nEin Boot.\n\nAnything else?", "Ein Boot."),
        ("A boat.", ' The translation is: "Ein Boot."', "Ein Boot."),
        ("A boat.", "\n**German:** Ein Boot. (Note: Boot is neuter.)", "Ein Boot."),
        ("A boat.", " **Ein Boot.**", "Ein Boot."),
        ("He said so.", ' Er sagte: "Ja" (leise) um 10:30.', 'Er sagte: "Ja" (leise) um 10:30.'),
        ('"A boat."', ' "Ein Boot."', '"Ein Boot."'),
        ("He said:", " Er sagte:\nAnything else?", "Er sagte:"),
    ],
)
def test_chatter_is_left_out(tiny, source, answer, expected):
    format = format_of(tiny("llama"), "en-de")
    ids, ending, is_open = [], format.ending, True
    for token in format.vocabulary.tokenizer.encode(answer):
        ids.append(token)
        if ending.closes[token] or (ending.breaks[token] and not is_open):
            break
        is_open = ending.opens[token]
    assert format.translation(ids, source) == expected
