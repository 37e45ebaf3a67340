"""The demo's words, in standard colloquial Bangla, with the forms that its grammar needs."""

from dataclasses import dataclass
from enum import IntEnum


class Person(IntEnum):
    """What a Bangla verb agrees with. Number and gender play no part; respect does."""

    FIRST = 0
    FAMILIAR = 1
    THIRD = 2
    HONORIFIC = 3


@dataclass(frozen=True)
class Someone:
    """A noun phrase for people. Each language has it as subject, object and possessor."""

    bangla: tuple[str, ...]
    english: tuple[str, ...]
    person: Person
    singular: bool = True  # whether English adds -s to its verb


def genitive(noun: str) -> str:
    if noun in ("মা", "ভাই"):
        return f"{noun}য়ের"
    return f"{noun}র" if noun[-1] in "ািীুূেো" else f"{noun}ের"


def someone(bangla: str, english: str, person: Person) -> Someone:
    forms = bangla, f"{bangla}কে", genitive(bangla)
    return Someone(forms, (english, english, f"{english}'s"), person)


def _listed(bangla: str, english: str, person: Person, singular: bool = False) -> Someone:
    return Someone(tuple(bangla.split()), tuple(english.split(",")), person, singular)


def _several(subject: str, oblique: str, english: str, person: Person) -> Someone:
    possessor = f"{english}'" if english.endswith("s") else f"{english}'s"
    return Someone((subject, oblique, oblique), (english, english, possessor), person, False)


def _pairs(text: str) -> list[tuple[str, str]]:
    return [(words[0], " ".join(words[1:])) for words in map(str.split, text.split(","))]


PRONOUNS = [
    _listed("আমি আমাকে আমার", "I,me,my", Person.FIRST),
    _listed("আমরা আমাদের আমাদের", "we,us,our", Person.FIRST),
    _listed("তুমি তোমাকে তোমার", "you,you,your", Person.FAMILIAR),
    _listed("তোমরা তোমাদের তোমাদের", "you,you,your", Person.FAMILIAR),
    _listed("আপনি আপনাকে আপনার", "you,you,your", Person.HONORIFIC),
    _listed("সে তাকে তার", "he,him,his", Person.THIRD, singular=True),
    _listed("সে তাকে তার", "she,her,her", Person.THIRD, singular=True),
    _listed("তিনি তাঁকে তাঁর", "he,him,his", Person.HONORIFIC, singular=True),
    _listed("তিনি তাঁকে তাঁর", "she,her,her", Person.HONORIFIC, singular=True),
    _listed("তারা তাদের তাদের", "they,them,their", Person.THIRD),
]
NAMES = [
    someone(bangla, english, Person.THIRD)
    for bangla, english in _pairs(
        "রিনা Rina, করিম Karim, মিতা Mita, রহিম Rahim, অমল Amal, সালমা Salma, রবি Rabi, "
        "নাসরিন Nasrin, সুমন Suman, লতা Lata, হাসান Hasan, রূপা Rupa, তপন Tapan, আয়েশা Ayesha"
    )
]
PEOPLE = [
    someone("ছেলেটি", "the boy", Person.THIRD),
    someone("মেয়েটি", "the girl", Person.THIRD),
    someone("লোকটি", "the man", Person.THIRD),
    someone("ছাত্রটি", "the student", Person.THIRD),
    someone("শিক্ষক", "the teacher", Person.HONORIFIC),
    someone("ডাক্তার", "the doctor", Person.HONORIFIC),
    someone("ভদ্রমহিলা", "the lady", Person.HONORIFIC),
    _several("ছেলেরা", "ছেলেদের", "the boys", Person.THIRD),
    _several("মেয়েরা", "মেয়েদের", "the girls", Person.THIRD),
    _several("বাচ্চারা", "বাচ্চাদের", "the children", Person.THIRD),
    _several("কৃষকেরা", "কৃষকদের", "the farmers", Person.THIRD),
    _several("শিক্ষকেরা", "শিক্ষকদের", "the teachers", Person.HONORIFIC),
    _several("অতিথিরা", "অতিথিদের", "the guests", Person.HONORIFIC),
]
RELATIONS = [
    *((*pair, Person.THIRD) for pair in _pairs("ভাই brother, বোন sister, বন্ধু friend, ছেলে son")),
    *((*pair, Person.HONORIFIC) for pair in _pairs("মা mother, বাবা father, কাকা uncle")),
]

# Each kind of thing, and the adjectives that suit it.
THINGS = {
    "writing": (
        _pairs("চিঠি letter, কবিতা poem, গল্প story, প্রবন্ধ essay"),
        _pairs("ছোট short, লম্বা long, সুন্দর beautiful, নতুন new"),
    ),
    "book": (
        _pairs("বই book, পত্রিকা magazine, উপন্যাস novel"),
        _pairs("নতুন new, পুরোনো old, ভালো good"),
    ),
    "fruit": (
        _pairs("আম mango, আপেল apple, কলা banana, কমলা orange, পেয়ারা guava, পেঁপে papaya"),
        _pairs("পাকা ripe, মিষ্টি sweet, বড় big, তাজা fresh"),
    ),
    "clothing": (
        _pairs("জামা shirt, শাড়ি sari, চাদর shawl, রুমাল handkerchief"),
        _pairs("লাল red, নীল blue, সাদা white, সবুজ green, নতুন new"),
    ),
    "tool": (
        _pairs("কলম pen, ছাতা umbrella, ব্যাগ bag, ঘড়ি watch, সাইকেল bicycle, চেয়ার chair"),
        _pairs("কালো black, লাল red, দামি expensive, সস্তা cheap, পুরোনো old"),
    ),
    "dish": (
        _pairs("থালা plate, কাপ cup, বাটি bowl, বোতল bottle"),
        _pairs("ছোট small, বড় big, সাদা white"),
    ),
    "opening": (
        _pairs("দরজা door, জানালা window, বাক্স box, আলমারি cupboard"),
        _pairs("ছোট small, বড় big, ভারী heavy"),
    ),
}
PLURALS = {"story": "stories", "mango": "mangoes", "watch": "watches", "box": "boxes"}
NUMERALS = _pairs("দুটি two, তিনটি three, চারটি four, পাঁচটি five, দশটি ten, কয়েকটি a few")

# The bare noun, its locative, and the English for being there.
PLACES = [
    ("বাজার", "বাজারে", "at", "the market"),
    ("দোকান", "দোকানে", "at", "the shop"),
    ("শহর", "শহরে", "in", "the city"),
    ("গ্রাম", "গ্রামে", "in", "the village"),
    ("ঢাকা", "ঢাকায়", "in", "Dhaka"),
    ("কলকাতা", "কলকাতায়", "in", "Kolkata"),
    ("রাজশাহী", "রাজশাহীতে", "in", "Rajshahi"),
    ("অফিস", "অফিসে", "at", "the office"),
    ("স্টেশন", "স্টেশনে", "at", "the station"),
    ("বাগান", "বাগানে", "in", "the garden"),
    ("লাইব্রেরি", "লাইব্রেরিতে", "in", "the library"),
    ("হাসপাতাল", "হাসপাতালে", "at", "the hospital"),
]
SHOPPING_PLACES = PLACES[:7]
TIMES = {
    "habit": _pairs("প্রতিদিন every day, সকালে in the morning, সন্ধ্যায় in the evening"),
    "ongoing": _pairs("এখন now, আজ today"),
    "was ongoing": _pairs("তখন then, গতকাল yesterday"),
    "perfect": _pairs("আজ today"),
    "past": [*_pairs("গতকাল yesterday, সেদিন that day"), ("গত মাসে", "last month")],
    "future": [*_pairs("আগামীকাল tomorrow, পরে later"), ("আগামী সপ্তাহে", "next week")],
    "wish": _pairs("আজ today, এখন now, আগামীকাল tomorrow"),
    "ability": _pairs("আজ today, এখন now"),
    "duty": _pairs("আজ today, আগামীকাল tomorrow, শুক্রবার on Friday"),
}


@dataclass(frozen=True)
class Conjugation:
    """The parts from which every Bangla form follows."""

    present: tuple[str, ...]  # by Person
    progressive: str  # takes the endings of person
    participle: str
    future: str
    infinitive: str


def consonant_stem(low: str, high: str = "", perfect: str = "", noun: str = "") -> Conjugation:
    """A stem's vowel is raised before some endings, as in কেনে, কিনি and রাখে, রেখে."""
    low, high, perfect = (f"{noun} {s}".strip() for s in (low, high or low, perfect or high or low))
    present = f"{high}ি", f"{low}ো", f"{low}ে", f"{low}েন"
    return Conjugation(present, f"{high}ছ", f"{perfect}ে", f"{high}ব", f"{high}তে")


def _vowel_stem(forms: str) -> Conjugation:
    *present, progressive, participle, future, infinitive = forms.split()
    return Conjugation(tuple(present), progressive, participle, future, infinitive)


def _a_stem(stem: str, participle: str, infinitive: str = "") -> Conjugation:
    present = tuple(stem + ending for ending in ("ই", "ও", "য়", "ন"))
    return Conjugation(present, f"{stem}চ্ছ", participle, f"{stem}ব", infinitive or f"{stem}তে")


def _with_do(noun: str) -> Conjugation:
    return consonant_stem("কর", noun=noun)


@dataclass(frozen=True)
class Verb:
    bangla: Conjugation
    english: str  # the base; then, after commas, the past and the participle where irregular
    objects: str = ""  # kinds of thing, or `person`
    extras: str = ""  # what else it can have: at, shop, from, to, with, for, recipient

    def english_forms(self) -> list[str]:
        """The base, third person, past, past participle and gerund."""
        phrase, *irregular = self.english.split(",")
        base, *particle = phrase.split()
        stem = "cutt" if base == "cut" else base.removesuffix("e")
        pasts = irregular or [f"{stem}ed"]
        third = base + ("es" if base.endswith(("sh", "o")) else "s")
        forms = base, third, pasts[0], pasts[-1], f"{stem}ing"
        return [" ".join([form, *particle]) for form in forms]


WANT = _vowel_stem("চাই চাও চায় চান চাইছ চেয়ে চাইব চাইতে")
CAN = consonant_stem("পার", perfect="পের")
KNOW = consonant_stem("জান", perfect="জেন")
SAY = consonant_stem("বল")
_GOODS = "book fruit clothing tool dish"
VERBS = [
    Verb(consonant_stem("কেন", "কিন"), "buy,bought", _GOODS, "from for"),
    Verb(_with_do("বিক্রি"), "sell,sold", _GOODS, "shop"),
    Verb(consonant_stem("আন", perfect="এন"), "bring,brought", _GOODS, "from for"),
    Verb(consonant_stem("খোঁজ", "খুঁজ"), "look for", "book clothing tool person", "at"),
    Verb(consonant_stem("পড়"), "read,read", "writing book", "at"),
    Verb(consonant_stem("লেখ", "লিখ"), "write,wrote,written", "writing", "for"),
    Verb(_a_stem("খা", "খেয়ে", "খেতে"), "eat,ate,eaten", "fruit", "at"),
    Verb(consonant_stem("কাট", perfect="কেট"), "cut,cut", "fruit", "for"),
    Verb(_vowel_stem("ধুই ধোও ধোয় ধোন ধুচ্ছ ধুয়ে ধোব ধুতে"), "wash", "fruit clothing dish"),
    Verb(consonant_stem("খোল", "খুল"), "open", "opening", "for"),
    Verb(_with_do("বন্ধ"), "close", "opening"),
    Verb(_with_do("পরিষ্কার"), "clean", "opening dish"),
    Verb(_with_do("ব্যবহার"), "use", "tool dish", "at"),
    Verb(_vowel_stem("দিই দাও দেয় দেন দিচ্ছ দিয়ে দেব দিতে"), "give,gave,given", _GOODS, "recipient"),
    Verb(_a_stem("পাঠা", "পাঠিয়ে"), "send,sent", "writing book clothing", "recipient"),
    Verb(_a_stem("দেখা", "দেখিয়ে"), "show,showed,shown", "writing book clothing tool", "recipient"),
    Verb(_with_do("সাহায্য"), "help", "person", "at"),
    Verb(_with_do("ফোন"), "phone", "person", "from"),
    Verb(consonant_stem("ডাক", perfect="ডেক"), "call", "person"),
    Verb(_a_stem("যা", "গিয়ে", "যেতে"), "go,went,gone", "", "to with"),
    Verb(consonant_stem("আস", perfect="এস"), "come,came,come", "", "to with"),
    Verb(consonant_stem("ফের", "ফির"), "return", "", "from with"),
    Verb(_with_do("কাজ"), "work", "", "at with"),
    Verb(_with_do("অপেক্ষা"), "wait", "", "at for"),
]
# A domain's sentences use only these verbs, and so only the things and places that they take.
DOMAINS = {
    name: [verb for verb in VERBS if verb.english_forms()[0] in bases.split()]
    for name, bases in {
        "home": "eat cut wash open close clean",
        "school": "read write",
        "shopping": "buy sell bring",
        "travel": "go come return wait",
    }.items()
}
