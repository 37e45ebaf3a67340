"""How each family of models wants a pair written: language tags, prefixes and prompts."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from babel.core import get_global

from mtkit.base.errors import InputError
from mtkit.base.languages import language_code, language_name, language_script, language_tag

from ..nearest import Nearest
from .decoding import Ending
from .settings import PretrainedSettings
from .vocabulary import Vocabulary

Ids = list[int]


class Family(NamedTuple):
    """`tag` matches a language's tag and captures its code; `new` writes one."""

    tag: str
    new: str
    source: str  # the order of the encoder's input
    start: str  # the decoder's first tokens


_TAGGED = "source_tag text end", "start target_tag"
_FAMILIES = {  # by the name of the tokenizer's class
    "Nllb": Family(r"([a-z]{3}_[A-Z][a-z]{3})", "{code}_{script}", *_TAGGED),
    "M2M100": Family(r"__([a-z]{2,3})__", "__{tag}__", *_TAGGED),
    "MBart50": Family(r"([a-z]{2})_[A-Z]{2}", "{tag}_XX", *_TAGGED),
    "MBart": Family(r"([a-z]{2})_[A-Z]{2}", "{tag}_XX", "text end source_tag", "target_tag"),
    "Marian": Family(r">>(\w+)<<", ">>{tag}<<", "target_tag text end", "start"),
    "T5": Family(r"<2(\w+)>", "<2{tag}>", "space target_tag text end", "start"),  # MADLAD-400
}


class Format(ABC):
    prefix: Ids  # of a decoder's input
    is_for_sentences = False

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self.end: int = vocabulary.tokenizer.eos_token_id
        self.tags: dict[str, str] = {}  # by setting

    @abstractmethod
    def input(self, source: str, room: int, hidden: str | None = None) -> Ids:
        """Of at most `room` tokens, if that can be done. No prompt shows the `hidden` target."""

    def output(self, target: str) -> Ids:
        return [*self.vocabulary.encode([target], "target")[0], self.end]

    def translation(self, ids: Sequence[int], source: str) -> str:
        return self.vocabulary.decode(ids)

    def room_for(self, input: float, output: float) -> float:
        """The positions that so many tokens take up."""
        return max(input, output) if self.prefix else input + output

    @cached_property
    def ending(self) -> Ending:
        closes = np.arange(len(self.vocabulary)) == self.end
        return Ending(closes, np.zeros_like(closes), np.zeros_like(closes))


class Tagged(Format):
    """For an encoder and a decoder."""

    def __init__(
        self,
        vocabulary: Vocabulary,
        languages: tuple[str, str],
        settings: PretrainedSettings,
        config: Any,
    ) -> None:
        super().__init__(vocabulary)
        name = type(vocabulary.tokenizer).__name__.partition("Tokenizer")[0]
        if not (family := _FAMILIES.get("T5" if name == "ByT5" else name)):
            raise InputError(
                f"mtkit does not know the language tags of {name} models. Give `init=` a "
                "model of the NLLB, M2M100, mBART, OPUS-MT or T5 family, or a language model."
            )
        tags = {tag: code[1] for tag in vocabulary.ids if (code := re.fullmatch(family.tag, tag))}
        self.is_for_sentences = bool(tags) or name == "Marian"
        self._instruction = ""
        if not self.is_for_sentences:
            self._instruction = "translate {} to {}: ".format(*map(language_name, languages))
        start = getattr(config, "decoder_start_token_id", None)
        parts = {"end": [self.end], "start": [self.end if start is None else start]}
        for key, language in zip(("source_tag", "target_tag"), languages, strict=True):
            if tags and key in family.source + family.start:
                self.tags[key] = getattr(settings, key) or _tag(language, tags, family)
                parts[key] = [vocabulary.tag_id(self.tags[key])]
                parts["space"] = [vocabulary.ids["▁"]] if "▁" in vocabulary.ids else []

        def ids(layout: str) -> Ids:
            return [each for key in layout.split() for each in parts.get(key, [])]

        self._before, self._after = map(ids, family.source.split("text"))
        self.prefix = ids(family.start)

    def input(self, source: str, room: int, hidden: str | None = None) -> Ids:
        (text,) = self.vocabulary.encode([self._instruction + source], "source")
        return [*self._before, *text, *self._after]


def _tag(language: str, tags: dict[str, str], family: Family) -> str:
    """The model's tag for that language in that script, or a new one."""
    for tag in sorted(tags):
        with suppress(InputError):
            if _identity(tags[tag]) == _identity(language):
                return tag
    code, script = language_code(language), language_script(language) or "Zyyy"
    return family.new.format(tag=language_tag(language), code=code, script=script)


def _identity(language: str) -> tuple[str, str | None]:
    """Some short codes have a newer name: `tl` and `tgl` both become `fil`."""
    code = language_code(language)
    return get_global("language_aliases").get(code, code), language_script(language)


class Prompted(Format):
    """For a language model. Similar training pairs stand as earlier turns of the chat.

    The answer is begun for the model, and ends with its line, which leaves no room for chatter.
    """

    def __init__(
        self,
        vocabulary: Vocabulary,
        languages: tuple[str, str],
        settings: PretrainedSettings,
        memory: Nearest | None,
    ) -> None:
        super().__init__(vocabulary)
        self.prefix = []
        self._memory, self._count = memory, settings.examples
        self._source, self._target = map(language_name, languages)

    def input(self, source: str, room: int, hidden: str | None = None) -> Ids:
        found = self._memory.similar(source) if self._memory else []
        pairs = dict(pair for pair in found if hidden is None or pair[0] != source)
        examples = [pair for pair in pairs.items() if pair[1] != hidden][: self._count]
        while len(ids := self._prompt(examples[::-1], source)) > room and examples:
            examples.pop()
        return ids

    def _prompt(self, examples: list[tuple[str, str]], source: str) -> Ids:
        turns = []
        for text, translation in [*examples, (source, "")]:
            turns += [
                {"role": "user", "content": f"{self._source}: {text}"},
                {"role": "assistant", "content": f"{self._target}: {translation}"},
            ]
        order = f"Translate from {self._source} to {self._target}. Give only the translation."
        turns[0]["content"] = f"{order}\n\n{turns[0]['content']}"
        tokenizer = self.vocabulary.tokenizer
        if not tokenizer.chat_template:
            return tokenizer.encode(
                "\n".join(turn["content"] for turn in turns)[:-1], verbose=False
            )
        options = {"tokenize": False, "add_generation_prompt": True, "enable_thinking": False}
        prompt = tokenizer.apply_chat_template(turns[:-1], **options) + f"{self._target}:"
        return tokenizer.encode(prompt, add_special_tokens=False, verbose=False)

    def output(self, target: str) -> Ids:
        """As it is tokenized after the colon that ends the prompt."""
        colon, both = self.vocabulary.encode([":", f": {target}"], "target")
        return [*both[len(colon) :], self.end]

    @cached_property
    def ending(self) -> Ending:
        """A line break ends the answer, but not after a colon, as in `Here it is:`."""
        tokens = [[each] for each in range(len(self.vocabulary.tokenizer))]
        texts = self.vocabulary.tokenizer.batch_decode(tokens)[: len(self.vocabulary)]
        texts += [""] * (len(self.vocabulary) - len(texts))
        patterns = r"[^\n]*[^\s:][^\S\n]*\n.*", r"[^\S\n]*\n.*", r"(.*:)?\s*"
        closes, breaks, opens = (
            np.array([bool(re.fullmatch(pattern, text, re.DOTALL)) for text in texts])
            for pattern in patterns
        )
        closes[self.end] = True
        return Ending(closes, breaks, opens)

    def translation(self, ids: Sequence[int], source: str) -> str:
        """Without the remarks and quotation marks that the source gives no reason for."""
        lines = [line.strip() for line in self.vocabulary.decode(ids).splitlines() if line.strip()]
        text = (lines or [""])[0 if source.endswith(":") else -1]
        if ":" not in source:
            text = re.sub(
                rf"(?i)^(.*\btranslat[^:]*|\W*{re.escape(self._target)}\W*):\W*? ", "", text
            )
        if not re.search(r"[(\[（]", source):
            text = re.sub(r"(?i)\s*[(\[（][^()]*\b(note|translat|literal).*", "", text)
        if not re.match(r"\W", source):
            text = re.sub(r'^(?:["“]([^"“”]*)["”]|\*\*(.*)\*\*)$', r"\1\2", text)
        return text
