"""What counts as a word, its lemma, and which words carry content."""

import unicodedata

import regex
import simplemma
from simplemma.strategies import DictionaryLookupStrategy
from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

_ABBREVIATION_OR_NUMBER = r"(?:\p{L}\.){2,}|\d+(?:[.,]\d+)+"
# A word as a reader sees it: "well-known" and "isn't" are one each.
WORD = regex.compile(rf"{_ABBREVIATION_OR_NUMBER}|\w+(?:['-]\w+)*")
# A token as a corpus holds it: compounds, clitics and punctuation come apart.
TOKEN = regex.compile(
    rf"{_ABBREVIATION_OR_NUMBER}|\w+(?=n't\b)|n't\b|(?<=\w)'(?:s|re|ve|ll|d|m)\b|\w+|\S", regex.IGNORECASE
)
_LETTER_OR_DIGIT = regex.compile(r"[\p{L}\p{N}]")
_DICTIONARY = DictionaryLookupStrategy()

_FUNCTION_WORDS = """
    a an the this that these those some any all each every no both either neither another such
    many much more most few fewer less least several
    i me my mine myself we us our ours ourselves you your yours yourself yourselves he him his himself
    she her hers herself it its itself they them their theirs themselves there
    who whom whose which what when where why how
    be am is are was were been being have has had having do does did
    can cannot could may might must shall should will would ought ca wo sha 's 're 've 'll 'd 'm not n't
    and or but nor so yet if because although though while whereas unless whether than as
    about above across after against along among around at before behind below beneath beside between
    beyond by despite down during except for from in inside into near of off on onto out outside over per
    since through throughout to toward towards under until up upon via with within without
"""
FUNCTION_WORDS = frozenset(_FUNCTION_WORDS.split())


def normalise(text: str) -> str:
    """One spelling for what looks the same: accents, apostrophes and soft hyphens."""
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", text).replace("’", "'").replace("\xad", "").replace("\ufeff", "")


def is_word(token: str) -> bool:
    return token.isalnum() or _LETTER_OR_DIGIT.search(token) is not None


def is_number(field: str) -> bool:
    return regex.fullmatch(r"[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?", field) is not None


def words(text: str) -> list[str]:
    return [word for word in WORD.findall(normalise(text)) if is_word(word)]


def parts(word: str) -> list[str]:
    """ "dog's" -> dog, 's; "well-known" -> well, known."""
    return [token for token in TOKEN.findall(word) if is_word(token)]


def is_function_word(word: str, language: str = "en") -> bool:
    return language == "en" and word.lower() in FUNCTION_WORDS


def lemma(word: str, language: str = "en") -> str:
    """The lower-cased dictionary form; the word itself where the language has no dictionary."""
    if language == "en" and not word.islower():
        # Outside the dictionary it is a name or a number, and rules for endings would only mangle it.
        return (_DICTIONARY.get_lemma(word, language) or word).lower()
    return (simplemma.lemmatize(word, lang=language) if language in SUPPORTED_LANGUAGES else word).lower()
