"""A cue's text without its markup, and the times inside it.

webvtt-py's own plain text loses those times, keeps unclosed tags, and doubles words that have a ruby reading.
"""

import re
from contextlib import suppress
from typing import NamedTuple

import webvtt

TAG = re.compile(r"<(?![\s\u2060])([^<>]*+)>")  # unlike the standard, "a < b" stays text
UNCLOSED_TAG = re.compile(r"<<?[^\s<>]*+\s*+\Z")
ELEMENTS = ("c", "i", "b", "u", "v", "lang", "ruby")
OVERRIDE = re.compile(r"\{\\[^{}]*+\}|\u2060")  # SubStation's {\i1}, and the joiner that we write to disarm markup


class CueText(NamedTuple):
    text: str
    times: list[tuple[int, float]]  # an offset in the text, and when the speech reaches it


def plain_text(markup: str) -> CueText:
    parts, length, times = [], 0, []
    elements, readings = list[str](), 0
    for index, token in enumerate(TAG.split(markup)):
        if index % 2 == 0 or token.lower().rstrip(" /") == "br":
            parts.append("" if readings else "\n" if index % 2 else _unescaped(token))
            length += len(parts[-1])
        elif token[:1].isdigit():
            with suppress(webvtt.MalformedCaptionError):
                times.append((length, webvtt.Timestamp.from_string(token).in_milliseconds() / 1000))
        else:
            readings += _follow(token, elements)
    return CueText("".join(parts), times)


def _unescaped(text: str) -> str:
    return OVERRIDE.sub("", webvtt.Caption(text=[text.replace("<", "&lt;")]).text)


def _follow(tag: str, elements: list[str]) -> int:
    """Open or close elements as the standard's parser does. Returns how many more ruby readings are then open."""
    name = re.split(r"[.\s]", tag, maxsplit=1)[0]
    if name in ELEMENTS or (name == "rt" and elements[-1:] == ["ruby"]):
        elements.append(name)
        return name == "rt"
    if name == "/ruby" and elements[-1:] == ["rt"]:
        del elements[-2:]
        return -1
    if elements and name == f"/{elements[-1]}":
        return -(elements.pop() == "rt")
    return 0
