"""Text from anywhere, made safe to show and to paste."""

from __future__ import annotations


def printable(text: str) -> str:
    """On one line, with escapes for control characters, lone surrogates and the marks that reorder text."""
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def printable_lines(text: str) -> str:
    return "\n".join(map(printable, text.replace("\t", "    ").split("\n")))


def encodable(text: str) -> str:
    """With escapes for lone surrogates, which stand for the bytes of a file's name that are not UTF-8."""
    return text.encode(errors="backslashreplace").decode()


def as_utf8(argument: str) -> str:
    """In an ASCII locale, Python hands over the bytes of other letters undecoded. Raises UnicodeError."""
    return argument.encode(errors="surrogateescape").decode()
