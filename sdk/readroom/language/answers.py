"""Tells whether a transcript is a plain yes or no."""

# ruff: noqa: RUF001 (the phrases are in their own alphabets)

import re
import unicodedata
from typing import Literal

# Phrases are separated by commas, and written in lower case with no punctuation.
YES = {
    "en": "yes, yeah, yea, yep, yup, aye, sure, okay, ok, alright, all right, of course, certainly, absolutely, "
    "definitely, exactly, correct, thats right, thats correct, sounds good, go ahead, please do, uh huh, why not",
    "de": "ja, jawohl, genau, klar, natürlich, gern, gerne, richtig",
    "es": "sí, si, claro, vale, por supuesto, de acuerdo",
    "fr": "oui, ouais, daccord, bien sûr, volontiers",
    "hi": "हाँ, हां, जी हाँ, जी हां, ठीक है, haan",
    "it": "sì, si, certo, va bene, daccordo",
    "ja": "はい, ええ, うん",
    "ko": "네, 예, 응",
    "nl": "ja, jazeker, zeker, graag",
    "pl": "tak, oczywiście, jasne, dobrze, no tak",
    "pt": "sim, claro, com certeza",
    "ru": "да, конечно, ага",
    "sv": "ja, javisst, absolut",
    "tr": "evet, tabii, tamam",
    "zh": "是, 是的, 对, 對, 好, 好的",
}
NO = {
    "en": "no, nope, nah, no way, not really, not at all, not now, not today, not yet, of course not, "
    "certainly not, absolutely not, definitely not, i dont think so, id rather not",
    "de": "nein, nee, natürlich nicht, lieber nicht",
    "es": "no, claro que no",
    "fr": "non, pas du tout",
    "hi": "नहीं, नही, जी नहीं, nahi",
    "it": "no",
    "ja": "いいえ, いや",
    "ko": "아니요, 아니오, 아니",
    "nl": "nee",
    "pl": "nie, no nie",
    "pt": "não",
    "ru": "нет",
    "sv": "nej",
    "tr": "hayır",
    "zh": "不, 不是, 不要, 不用",
}
# These may stand beside an answer, and change nothing.
COURTESIES = (
    "please, thanks, thank you, very much, oh, ah, uh, um, er, well, hmm, sorry, sir, madam, maam, "
    "bitte, danke, por favor, gracias, merci, sil vous plaît, grazie, per favore, bedankt, proszę, poproszę, "
    "dziękuję, obrigado, obrigada, спасибо, пожалуйста, tack, lütfen, teşekkürler, धन्यवाद, 谢谢, お願いします"
)
# After a yes or a no, these only repeat it: "yes I do", "no it is not".
SHORT_ANSWER = r"(i|we|it|he|she|they|that|im|its|thats)( (am|are|is|was|do|does|did|have|has|can|will|would))?( not)?"
CLAUSE_END = re.compile(r"[,.;:!…。、，！।]|\s[-–—]\s")

Value = Literal["yes", "no"]


def yes_or_no(text: str, language: str | None = None) -> Value | None:
    """Returns "yes" or "no" if the text opens with that answer, and None if it gives neither or both.

    "Yes please" and "No, I came by train" are answers. "No idea", "Okay, where is the lift?" and "Yes, no, wait" are
    not. `language` is a code such as "pl". English is always understood, and with no language all that are listed.
    """
    meanings = _meanings(language)
    clauses = [plain for each in CLAUSE_END.split(text) if (plain := _plain(each))]
    found = [_values(each, meanings) for each in clauses]
    opening = next((index for index, each in enumerate(found) if each != set()), None)
    if opening is None or not found[opening] or "?" in text[-1:]:
        return None
    values = {value for each in found if each for value in each}
    is_all_answer = None not in found
    if len(values) > 1 or not (is_all_answer or _has_plain_word(clauses[opening])):
        return None
    return values.pop()


def _meanings(language: str | None) -> dict[str, Value | None]:
    """Returns what each known phrase means. A courtesy means None."""
    meanings: dict[str, Value | None] = dict.fromkeys(COURTESIES.split(", "))
    tables: dict[Value, dict[str, str]] = {"yes": YES, "no": NO}
    for value, table in tables.items():
        for code, phrases in table.items():
            if code == "en" or language in (code, None):
                meanings |= dict.fromkeys(phrases.split(", "), value)
    return meanings


def _plain(text: str) -> str:
    """Returns the words in lower case. Combining marks stay, since Hindi writes its vowels with them."""
    letters = (each for each in unicodedata.normalize("NFC", text.lower()) if each not in "'’")
    return " ".join("".join(each if unicodedata.category(each)[0] in "LMN" else " " for each in letters).split())


def _values(clause: str, meanings: dict[str, Value | None]) -> set[Value] | None:
    """Returns the answers that make up the clause, or None if it holds any other words."""
    words, values = clause.split(), set[Value]()
    while words:
        length = next((count for count in range(len(words), 0, -1) if " ".join(words[:count]) in meanings), 0)
        if not length:
            rest = re.sub(r"(wont|cant|\w+nt)$", "not", " ".join(words))
            return values if values and re.fullmatch(SHORT_ANSWER, rest) else None
        if value := meanings[" ".join(words[:length])]:
            values.add(value)
        del words[:length]
    return values


def _has_plain_word(clause: str) -> bool:
    """Returns whether the clause holds the word yes or no itself. "Okay" and "sure" also open other sentences."""
    plain_words = {phrases.split(", ")[0] for table in (YES, NO) for phrases in table.values()} | {"yeah", "nope"}
    return not plain_words.isdisjoint(clause.split())
