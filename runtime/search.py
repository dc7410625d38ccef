"""Finds things by name, by what other tools call them, by task words, and despite typing mistakes.

RapidFuzz is imported where it is used, since most commands never need it.
"""

from __future__ import annotations

import functools
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple


class Searchable(NamedTuple):
    name: str
    aliases: tuple[str, ...] = ()
    family: str = ""
    help: str = ""


class Hit(NamedTuple):
    position: int
    """Where it stands among what was searched."""
    alias: str = ""
    """The other name that was matched, if its own name wasn't."""


_SPELLINGS = {"colou": "colo", "neighbou": "neighbo", "grey": "gray", "centre": "center", "z": "s"}
"""British and American words become the same, and so do their beginnings."""
_FILLERS = frozenset(("a", "an", "the", "of", "to", "in", "from", "and", "image"))
_LIBRARY = re.compile(r"^\s*(\w+(\.|::))+(?=\w)")
"""As in `cv2.findContours`."""
_WORD = re.compile(r"[^\W_]+")
_CAPITAL = re.compile(r"(?<=[a-z])(?=[A-Z])")

# What a word of the query costs, by where it is found. The beginning of a word costs one more.
_NAME, _ALIAS, _INSIDE_NAME, _FAMILY, _SUMMARY, _MISTYPED, _HELP = 0, 2, 4, 5, 6, 8, 20


def search(items: Sequence[Searchable], query: str) -> list[Hit]:
    """The items that match every word, best first. An empty query gives all, in their order."""
    if not query.strip():
        return [Hit(position) for position in range(len(items))]
    query = _LIBRARY.sub("", query)
    words, whole = _words(query), _joined(query)
    words = [word for word in words if word not in _FILLERS] or words
    indices = [_index(item) for item in items]
    meant = [_meant(word, indices) for word in words]
    ranked = []
    for position, (item, index) in enumerate(zip(items, indices, strict=True)):
        rank: tuple[int, ...]
        if whole == index.name:
            rank, alias = (0,), ""
        elif (
            whole in index.aliases
        ):  # the first aliases, and a kernel with many, are the usual ones
            order = index.aliases.index(whole)
            rank, alias = (1, order, -len(item.aliases)), item.aliases[order]
        elif found := _every_word(meant, index):
            rank = 2, not index.name.startswith(whole), sum(cost for cost, _ in found)
            alias = _most_named(found)
        else:
            continue
        ranked.append((rank, len(item.name), item.name, Hit(position, alias)))
    return [hit for *_, hit in sorted(ranked)]


def nearest(name: str, known: Iterable[str]) -> str | None:
    """The known name that this one is most likely a mistake for."""
    from rapidfuzz import fuzz, process

    found = process.extractOne(
        name, list(known), scorer=fuzz.ratio, processor=str.casefold, score_cutoff=60
    )
    return found[0] if found else None


class _Index(NamedTuple):
    name: str
    aliases: tuple[str, ...]
    initials: str
    words: dict[str, tuple[int, str]]
    """Each word's cost, and the alias that it comes from. The cheapest come first."""


@functools.lru_cache(4096)
def _index(item: Searchable) -> _Index:
    def parts(name: str) -> list[str]:
        return [_joined(name), *_words(name), *_words(_CAPITAL.sub(" ", name))]

    places = [
        (_NAME, "", parts(item.name)),
        *((_ALIAS, alias, parts(alias)) for alias in item.aliases),
        (_FAMILY, "", _words(item.family)),
        (_SUMMARY, "", _words(item.help.partition("\n")[0])),
        (_HELP, "", _words(item.help)),
    ]
    words: dict[str, tuple[int, str]] = {}
    for cost, alias, found in places:
        for word in found:
            words.setdefault(word, (cost, alias))
    initials = "".join(word[0] for word in _words(item.name))
    return _Index(_joined(item.name), tuple(map(_joined, item.aliases)), initials, words)


def _words(text: str) -> list[str]:
    """In lower case and one spelling, and without a plural's s."""
    text = text.casefold()
    for written, kept in _SPELLINGS.items():
        text = text.replace(written, kept)
    return [word.removesuffix("s") if len(word) > 3 else word for word in _WORD.findall(text)]


def _joined(text: str) -> str:
    return "".join(_words("".join(_WORD.findall(text))))


def _meant(word: str, indices: Sequence[_Index]) -> dict[str, int]:
    """The word and, if no name has it, the words that it may be a mistake for, with their costs."""
    names = {known for index in indices for known, at in index.words.items() if at[0] <= _ALIAS}
    if len(word) < 4 or any(known.startswith(word) for known in names):
        return {word: 0}
    from rapidfuzz.distance import OSA

    meant, allowed = {word: 0}, 1 if len(word) < 8 else 2
    for known in names:
        if (mistakes := OSA.distance(word, known)) <= allowed:
            meant[known] = _MISTYPED + 3 * (mistakes - 1)
        elif len(word) > 4 and any(
            OSA.distance(word, known[:length]) <= 1 for length in (len(word), len(word) + 1)
        ):  # it is still being typed
            meant[known] = _MISTYPED + 3
    return meant


def _every_word(meant: Sequence[Mapping[str, int]], index: _Index) -> list[tuple[int, str]]:
    """The cost and the alias of each word's best match, or nothing if a word has none."""
    found = []
    for spellings in meant:
        typed, *others = spellings
        matches = [
            (cost + (known != typed), alias)
            for known, (cost, alias) in index.words.items()
            if known.startswith(typed)
        ]
        if typed in index.name or (len(typed) > 1 and index.initials.startswith(typed)):
            matches.append((_INSIDE_NAME, ""))
        for word in others:
            cost, alias = index.words.get(word, (_HELP, ""))
            if cost <= _ALIAS:
                matches.append((cost + spellings[word], alias))
        if not matches:
            return []
        found.append(min(matches, key=lambda match: match[0]))
    return found


def _most_named(found: Sequence[tuple[int, str]]) -> str:
    aliases = [alias for _, alias in found if alias]
    return max(aliases, key=aliases.count, default="")
