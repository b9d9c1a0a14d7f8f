"""The punctuation of text corpora."""


def as_spoken(text: str) -> str:
    """With the plain punctuation that the transcriber writes."""
    plain = {
        "\u2018\u2019\x91\x92": "'",
        "\u201c\u201d\x93\x94": '"',
        "\u2013\u2014\x96\x97": " - ",
        "\u2026\x85": "...",
    }
    table = {ord(mark): replacement for marks, replacement in plain.items() for mark in marks}
    return " ".join(text.translate(table).replace("[NAME]", "Sam").split())
