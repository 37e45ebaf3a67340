"""A tiny model of each family, with random weights and the family's real tokenizer class."""

import json
import random

import sentencepiece
import tokenizers
import torch
import transformers

from mtkit.baselines import ParallelText

WORDS = {
    "en": ["boat", "river", "market", "child", "rain", "road", "house", "small"],
    "de": ["Boot", "Fluss", "Markt", "Kind", "Regen", "Weg", "Haus", "klein"],
    "bn": ["নৌকা", "নদী", "বাজার", "শিশু", "বৃষ্টি", "রাস্তা", "বাড়ি", "ছোট"],
}
CHAT = (
    "{% for turn in messages %}<{{ turn.role }}>\n{{ turn.content }}</s>\n{% endfor %}"
    "{% if add_generation_prompt %}<assistant>\n{% endif %}"
)


def pairs(source, target, count=200, seed=0):
    draw = random.Random(seed)
    rows = [draw.choices(range(8), k=draw.randint(1, 3)) for _ in range(count)]
    sides = (
        [" ".join(WORDS[side][n] for n in row) + "." for row in rows] for side in (source, target)
    )
    return ParallelText(*sides)


def _tokenizer(family, folder):
    """It knows English and German, and no Bangla."""
    text = pairs("en", "de")
    lines = [*text.sources, *text.targets, *["translate English to German: Bangla, naive?"] * 9]
    if family == "llama":
        learned = tokenizers.ByteLevelBPETokenizer()
        learned.train_from_iterator(lines, 340, special_tokens=["</s>"], show_progress=False)
        return transformers.PreTrainedTokenizerFast(
            tokenizer_object=learned._tokenizer, eos_token="</s>", chat_template=CHAT
        )
    path = folder / "pieces.model"
    with path.open("wb") as file:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(lines),
            model_writer=file,
            vocab_size=70,
            hard_vocab_limit=False,
            character_coverage=1,
            normalization_rule_name="identity",
            minloglevel=2,
        )
    model = sentencepiece.SentencePieceProcessor(model_file=str(path))
    pieces = [(model.id_to_piece(n), model.get_score(n)) for n in range(3, len(model))]
    specials = ["<s>", "<pad>", "</s>", "<unk>"]
    if family in ("t5", "madlad"):
        specials = ["<pad>", "</s>", "<unk>", *["<2de>", "<2en>"] * (family == "madlad")]
    elif family == "marian":
        specials = ["</s>", "<unk>", "<pad>", ">>deu<<", ">>eng<<"]
    elif family.startswith("mbart"):
        pieces += [(tag, 0.0) for tag in ("de_DE", "en_XX")]
    scored = [*((token, 0.0) for token in specials), *pieces]
    numbered = {token: number for number, (token, _) in enumerate(scored)}
    (vocabulary := folder / "numbered.json").write_text(json.dumps(numbered))
    return {
        "nllb": lambda: transformers.NllbTokenizer(numbered, []),
        "m2m100": lambda: transformers.M2M100Tokenizer(str(vocabulary), str(path)),
        "mbart50": lambda: transformers.MBart50Tokenizer(scored),
        "mbart": lambda: transformers.MBartTokenizer(scored),
        "marian": lambda: transformers.MarianTokenizer(str(path), str(path), str(vocabulary)),
    }.get(family, lambda: transformers.T5Tokenizer(scored, extra_ids=0))()


def build(family, folder):
    folder.mkdir(parents=True)
    tokenizer = _tokenizer(family, folder)
    ids = [*tokenizer.get_vocab().values(), *getattr(tokenizer, "lang_token_to_id", {}).values()]
    end, pad = tokenizer.eos_token_id, tokenizer.pad_token_id
    shared = {"vocab_size": max(ids) + 3, "eos_token_id": end, "pad_token_id": pad}
    if family == "llama":
        config = transformers.LlamaConfig(
            hidden_size=32, intermediate_size=64, num_hidden_layers=2, num_attention_heads=2,
            max_position_embeddings=400, initializer_range=0.1, **shared,
        )  # fmt: skip
    elif family in ("t5", "madlad"):
        config = transformers.T5Config(
            d_model=32, d_kv=16, d_ff=64, num_layers=1, num_heads=2, dropout_rate=0.02,
            decoder_start_token_id=pad, **shared,
        )  # fmt: skip
    else:
        sizes = {"layers": 1, "attention_heads": 2, "ffn_dim": 64}
        config = transformers.AutoConfig.for_model(
            {"nllb": "m2m_100", "m2m100": "m2m_100", "mbart50": "mbart"}.get(family, family),
            d_model=32, max_position_embeddings=128, dropout=0.02, attention_dropout=0.0,
            encoder_layerdrop=0.0, decoder_layerdrop=0.0, init_std=0.1, scale_embedding=True,
            forced_eos_token_id=None, decoder_start_token_id=pad if family == "marian" else end,
            **{f"{side}_{key}": n for side in ("encoder", "decoder") for key, n in sizes.items()},
            **shared,
        )  # fmt: skip
    torch.manual_seed(0)
    auto = transformers.AutoModelForCausalLM
    auto = transformers.AutoModelForSeq2SeqLM if config.is_encoder_decoder else auto
    network = auto.from_config(config)
    if family == "madlad":  # Like Flan-T5 and mT5, it has an output layer of its own.
        network.lm_head.weight = torch.nn.Parameter(torch.randn_like(network.lm_head.weight))
    network.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder
