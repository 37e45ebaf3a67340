"""A small grammar that says the same thing in Bangla and in English.

Bangla puts the verb last and negation after it, marks case and definiteness with suffixes, has
postpositions, and agrees with a subject's person and honour. Its pronouns have no gender, so
no system can always tell `he` from `she`.
"""

from dataclasses import dataclass
from random import Random

from mtkit.metrics import normalize

from . import lexicon
from .lexicon import Conjugation, Person, Someone, Verb

SUBJECT, OBJECT, POSSESSOR = range(3)
_PRESENT_ENDINGS = ("ি", "", "ে", "েন")
_PAST_ENDINGS = ("িলাম", "িলে", "িল", "িলেন")
_FUTURE_ENDINGS = ("", "ে", "ে", "েন")

Pair = tuple[str, str]


def bangla_verb(verb: Conjugation, tense: str, person: Person, negative: bool) -> str:
    if negative and tense in ("perfect", "past"):
        return f"{verb.present[person]}নি"
    form = {
        "habit": verb.present[person],
        "ongoing": verb.progressive + _PRESENT_ENDINGS[person],
        "was ongoing": verb.progressive + _PAST_ENDINGS[person],
        "perfect": f"{verb.participle}ছ{_PRESENT_ENDINGS[person]}",
        "past": f"{verb.participle}ছ{_PAST_ENDINGS[person]}",
        "future": verb.future + _FUTURE_ENDINGS[person],
        "wish": f"{verb.infinitive} {lexicon.WANT.present[person]}",
        "ability": f"{verb.infinitive} {lexicon.CAN.present[person]}",
        "duty": f"{verb.infinitive} হবে",
    }[tense]
    return f"{form} না" if negative else form


def english_verb(verb: Verb, tense: str, subject: Someone, split: bool) -> tuple[str, str]:
    """The auxiliary and the rest. `split` asks for an auxiliary, as `not` and questions need."""
    base, third, past, participle, gerund = verb.english_forms()
    singular, is_i = subject.singular, subject.english[SUBJECT] == "I"
    do = "does" if singular else "do"
    auxiliary, rest, joined = {
        "habit": (do, base, third if singular else base),
        "ongoing": ("am" if is_i else "is" if singular else "are", gerund, ""),
        "was ongoing": ("was" if singular or is_i else "were", gerund, ""),
        "perfect": ("has" if singular else "have", participle, ""),
        "past": ("did", base, past),
        "future": ("will", base, ""),
        "wish": (do, f"want to {base}", f"{'wants' if singular else 'want'} to {base}"),
        "ability": ("can", base, ""),
        "duty": (do, f"have to {base}", f"{'has' if singular else 'have'} to {base}"),
    }[tense]
    return ("", joined) if joined and not split else (auxiliary, rest)


@dataclass
class _Speaker:
    random: Random
    verbs: list[Verb]

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def someone(self, *others: Someone) -> Someone:
        """Anyone but these, since the grammar has no reflexives."""
        choose = self.random.choice
        while True:
            if self.chance(0.2):
                owner = choose(choose([lexicon.PRONOUNS, lexicon.NAMES]))
                bangla, english, person = choose(lexicon.RELATIONS)
                relation = lexicon.someone(bangla, f"{owner.english[POSSESSOR]} {english}", person)
                forms = tuple(f"{owner.bangla[POSSESSOR]} {form}" for form in relation.bangla)
                found = Someone(forms, relation.english, person)
            else:
                kinds = [lexicon.PRONOUNS, lexicon.PRONOUNS, lexicon.NAMES, lexicon.PEOPLE]
                found = choose(choose(kinds))
            if not any(_overlap(found, other) for other in others):
                return found

    def thing(self, kind: str) -> Pair:
        nouns, adjectives = lexicon.THINGS[kind]
        bangla, english = self.random.choice(nouns)
        plural = lexicon.PLURALS.get(english, f"{english}s")
        if self.chance(0.4):
            quality, adjective = self.random.choice(adjectives)
            bangla = f"{quality} {bangla}"
            english, plural = f"{adjective} {english}", f"{adjective} {plural}"
        numeral, number = self.random.choice(lexicon.NUMERALS)
        owner = self.random.choice(lexicon.NAMES)
        return self.random.choice(
            [
                (f"একটি {bangla}", f"{'an' if english[0] in 'aeiou' else 'a'} {english}"),
                (f"{bangla}টি", f"the {english}"),
                (f"{bangla}গুলো", f"the {plural}"),
                (f"{numeral} {bangla}", f"{number} {plural}"),
                (f"এই {bangla}টি", f"this {english}"),
                (f"ওই {bangla}গুলো", f"those {plural}"),
                (f"{owner.bangla[POSSESSOR]} {bangla}টি", f"{owner.english[POSSESSOR]} {english}"),
            ]
        )

    def extra(self, kind: str, present: list[Someone]) -> Pair:
        if kind in ("with", "for", "recipient"):
            other = self.someone(*present)
            if kind == "recipient":
                return other.bangla[OBJECT], f"to {other.english[OBJECT]}"
            postposition = "সঙ্গে" if kind == "with" else "জন্য"
            return f"{other.bangla[POSSESSOR]} {postposition}", f"{kind} {other.english[OBJECT]}"
        places = lexicon.SHOPPING_PLACES if kind in ("from", "shop") else lexicon.PLACES
        bare, locative, at, english = self.random.choice(places)
        if kind == "from":
            return f"{bare} থেকে", f"from {english}"
        return locative, f"{'to' if kind == 'to' else at} {english}"

    def clause(self, subject: Someone, *, question: bool = False, brief: bool = False) -> Pair:
        verb = self.random.choice(self.verbs)
        # A duty's subject takes the object's case, which would be unclear beside a second person.
        has_person = "person" in verb.objects or "recipient" in verb.extras
        tense = self.random.choice(
            [each for each in lexicon.TIMES if each != "duty" or not has_person]
        )
        negative = not question and self.chance(0.25)
        present = [subject]
        # In English order. Bangla has them the other way round, before the verb.
        phrases = []
        if verb.objects:
            if (kind := self.random.choice(verb.objects.split())) == "person":
                present.append(other := self.someone(subject))
                phrases.append((other.bangla[OBJECT], other.english[OBJECT]))
            else:
                phrases.append(self.thing(kind))
        for kind in verb.extras.split():
            if kind == "recipient" or not phrases or self.chance(0.15 if brief else 0.5):
                phrases.append(self.extra(kind, present))
        # কেনেনি is both "has not bought" and "did not buy": only a time tells them apart.
        if self.chance(0.2 if brief else 0.5) or (negative and tense == "past"):
            phrases.append(self.random.choice(lexicon.TIMES[tense]))

        bangla = [
            subject.bangla[OBJECT if tense == "duty" else SUBJECT],
            "কি" if question else "",
            *(phrase for phrase, _ in reversed(phrases)),
            bangla_verb(verb.bangla, tense, subject.person, negative),
        ]
        auxiliary, rest = english_verb(verb, tense, subject, question or negative)
        if negative:
            auxiliary = "cannot" if auxiliary == "can" else f"{auxiliary} not"
        start = [subject.english[SUBJECT], auxiliary]
        english = [*(start[::-1] if question else start), rest, *(phrase for _, phrase in phrases)]
        return " ".join(filter(None, bangla)), " ".join(filter(None, english))

    def sentence(self) -> Pair:
        subject = self.someone()
        kind = self.random.choices(["plain", "question", "report", "two"], [11, 4, 3, 2])[0]
        if kind in ("plain", "question"):
            bangla, english = self.clause(subject, question=kind == "question")
        else:
            bangla, english = self.clause(self.someone(subject), brief=True)
            if kind == "two":
                first = self.clause(subject, brief=True)
                link = self.random.choice([("আর", "and"), ("কিন্তু", "but")])
                bangla, english = (
                    f"{first[0]}, {link[0]} {bangla}",
                    f"{first[1]}, {link[1]} {english}",
                )
            else:
                verb, meaning = self.random.choice(
                    [
                        (lexicon.KNOW.present[subject.person], "know" + "s" * subject.singular),
                        (bangla_verb(lexicon.SAY, "perfect", subject.person, False), "said"),
                    ]
                )
                bangla = f"{subject.bangla[SUBJECT]} {verb} যে {bangla}"
                english = f"{subject.english[SUBJECT]} {meaning} that {english}"
        marks = "??" if kind == "question" else "।."
        return normalize(bangla + marks[0], "bn"), english[0].upper() + english[1:] + marks[1]


def _overlap(one: Someone, other: Someone) -> bool:
    return (
        one.bangla == other.bangla
        or one.english == other.english
        or one.person == other.person == Person.FIRST
    )


def generate(count: int, seed: int = 0, verbs: list[Verb] = lexicon.VERBS) -> list[Pair]:
    """Bangla–English pairs in which no sentence, on either side, comes twice."""
    speaker = _Speaker(Random(seed), verbs)
    pairs: list[Pair] = []
    seen: set[str] = set()
    while len(pairs) < count:
        pair = speaker.sentence()
        repeats_name = any(pair[1].count(name.english[SUBJECT]) > 1 for name in lexicon.NAMES)
        if seen.isdisjoint(pair) and not repeats_name:
            seen.update(pair)
            pairs.append(pair)
    return pairs
