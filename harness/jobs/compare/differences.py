"""How two versions' snapshots of one thing differ, without what varies within a version."""

import re
from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import suppress
from itertools import islice, zip_longest
from typing import Any, NamedTuple

from harness.jobs.compare.links import Links, followed, is_link
from harness.loading.statements import UNPARSABLE, literal_value
from harness.observer.expressions import MEMBERS, MESSAGE, TYPE
from harness.observer.fingerprints import IT
from harness.observer.snapshots import (
    DEFAULTS,
    DELIBERATE,
    HIDDEN,
    INSIDE,
    RAISED,
    UNSEEN,
    Snapshot,
    members,
    shown,
)
from harness.values.changes import Kind

RESULT, NOTHING, _NOT_SEEN = "result", "nothing", "what was not seen"
ENDLESS = "no answer"  # In the place of an error's class.
_MISUSE = {"TypeError", "AttributeError"}
_TOKEN = re.compile(r"[\w:.+-]+|.", re.DOTALL)
_GETTER = re.compile(rf"{IT}\.\w+\(\)")
_FLAGS = ("True", "False", "None")
_NEIGHBOURS, _MAX_LINKS = 10, 3
_BY_BRACKET = {"[": "'list'", "(": "'tuple'"}
_SORTED = f"sorted({IT}, key=repr)"
_EFFECT_NAMES = {
    "mock": "calls of",
    "mode": "mode of the file",
    "debug": "log",
    "environment": "environment variable",
}

Samples = Sequence[Snapshot]  # Of one thing in one version, from several runs.
_Part = tuple[tuple[str, ...], str, str]  # Its path, and its old and new text.


class Difference(NamedTuple):
    key: str  # What was looked at: RESULT, a site in a test, or an effect such as `stdout`.
    kind: Kind
    path: tuple[str, ...]  # The keys that lead to the part that differs.
    before: str
    after: str
    errors: tuple[str, str] = ("", "")
    minor: bool = False
    accidental: bool = False  # Python complains of a wrong type, and the project does not.
    complaint: str = ""  # The old version's message, if it may be that a name is missing.
    gist: str = ""  # How the message of an error begins, the new version's if it has one.
    reason: str = ""  # What further versions make of it; see `Weigh`.
    third: str | None = None  # Their result.

    @property
    def nature(self) -> tuple[object, ...]:
        """Differences of one cause and one nature are one change."""
        effect = self.key.partition(" ")[0] if self.kind == "side-effect" else ""
        # Which error it was that has gone says less than whether it was a mere wrong type.
        errors = ("", str(self.accidental)) if self.kind == "now-returns" else self.errors
        flags = self.before in _FLAGS and self.after in _FLAGS
        return (
            self.kind,
            errors,
            effect,
            self.minor,
            (self.before, self.after) if flags else (),
            *filter(None, [self.reason]),
        )

    @property
    def direction(self) -> int:
        """Whether a number or a text grows, which tells a fix from its overshoot."""
        try:
            before, after = float(self.before), float(self.after)
        except ValueError:
            before, after = len(self.before), len(self.after)
        return 0 if any(self.errors) else (after > before) - (after < before)

    def applied_to(self, expression: str) -> str:
        for step in self.path:
            expression = step.lstrip(HIDDEN).replace(IT, expression)
        return expression


# Gives a difference its reason, from the samples of the old version, the new, and any others.
Weigh = Callable[[Difference, Sequence[Samples]], Difference]


def is_effect(key: str) -> bool:
    return key != RESULT and "@" not in key[:2]


def gist_of(message: str) -> str:
    """Its first words, up to anything that may be a value."""
    return " ".join(re.findall(r"[A-Za-z ]*", message.lstrip("'\""))[0].split()[:5])


def common_length(one: str, other: str) -> int:
    """Of the beginning that they share."""
    pairs = enumerate(zip(one, other, strict=False))
    return next((index for index, (a, b) in pairs if a != b), min(len(one), len(other)))


def effect_in_words(found: Difference) -> str:
    kind, _, name = found.key.partition(" ")
    what = _EFFECT_NAMES.get(kind, kind)
    part = f", as `it`: {found.applied_to('it')}" if found.path else ""
    return f"The {what} {name}".rstrip() + part


def is_whole(snapshot: Any) -> bool:
    if not isinstance(snapshot, dict):
        return True
    return not snapshot.get(UNSEEN) and all(map(is_whole, snapshot.values()))


def error_of(snapshot: Snapshot) -> str:
    return str(snapshot.get(RAISED, "")) if isinstance(snapshot, dict) else ""


def difference(key: str, olds: Samples, news: Samples) -> Difference | None:
    """The first that is not minor, or else the first."""
    old_errors, new_errors = set(map(error_of, olds)), set(map(error_of, news))
    if len(old_errors) > 1 or len(new_errors) > 1:
        return None
    errors = old_errors.pop(), new_errors.pop()
    meant = any(isinstance(each, dict) and each.get(DELIBERATE) for each in (olds[0], news[0]))
    kind: Kind = "exception" if all(errors) else "side-effect" if is_effect(key) else "value"
    if errors[0] != errors[1]:
        kind = kind if all(errors) else "now-returns" if errors[0] else "now-raises"
        old: Any = olds[0]
        is_of_call = errors[0] == "TypeError" or (errors[0] and not old.get(INSIDE))
        complaint = part_at(old, [MESSAGE]) if is_of_call else ""
        gist = gist_of(part_at((news if errors[1] else olds)[0], [MESSAGE]))
        accidental = not meant and not _MISUSE.isdisjoint(errors)
        return Difference(
            key, kind, (), _steady(olds), _steady(news), errors, False, accidental, complaint, gist
        )
    found = None
    for path, before, after in _texts_before_sizes(_unequal(olds, news, (), Links([*olds, *news]))):
        is_addition = bool(path) and before == NOTHING and path[-1] != TYPE
        is_wording = all(errors) and _is_message(path, before, olds[0])
        minor = is_addition or is_wording or key == "debug"
        accidental = not meant and (is_wording or errors[0] in _MISUSE)
        each = Difference(key, kind, path, before, after, errors, minor, accidental)
        if not minor:
            return each
        found = found or each
    return found


def part_at(snapshot: Snapshot, path: Sequence[str]) -> str:
    whole = snapshot
    for step in path:
        snapshot = followed(whole, snapshot)
        parts = _opened(snapshot)
        snapshot = _part(parts if step in parts else _by_place_and_rank(snapshot) or parts, step)
        snapshot = {UNSEEN: True} if snapshot == NOTHING and parts.get(UNSEEN) else snapshot
    return _text(followed(whole, snapshot))


def _part(parts: Any, key: str) -> Any:
    return parts.get(key, parts.get(DEFAULTS, {}).get(key, NOTHING))


def shows(snapshot: Snapshot, path: Sequence[str]) -> bool:
    """Whether that part was seen, or was seen to be missing."""
    return is_whole(snapshot) or part_at(snapshot, path) not in (NOTHING, _NOT_SEEN)


def matches(text: str, steady: str) -> bool:
    """Whether a text is one that `steady` stands for."""
    first, *parts = steady.split("…")
    at = len(first) if text.startswith(first) else -1
    for part in parts[:-1]:
        at = found + len(part) if at >= 0 and (found := text.find(part, at)) >= 0 else -1
    return at >= 0 and (text[at:].endswith(parts[-1]) if parts else at == len(text))


def _is_message(path: tuple[str, ...], text: str, error: Any) -> bool:
    """Or an attribute that repeats it. An exit status is none."""
    repeats = text[:1] in "'\"" and text[1:-1] in str(error.get(MESSAGE)) and " " in text
    return path == (MESSAGE,) or repeats


def _texts_before_sizes(parts: Iterator[_Part]) -> Iterator[_Part]:
    """A response's length says less than the body beside it that has grown by as much."""
    for path, before, after in parts:
        is_size = path and all(text.isdecimal() and len(text) < 12 for text in (before, after))
        beside = list(islice(parts, _NEIGHBOURS if is_size else 0))
        for part in beside:
            if part[0][:-1] == path[:-1] and _growth(*part[1:]) == int(after) - int(before):
                yield part
        yield from [(path, before, after), *beside]


def _growth(*texts: str) -> int | None:
    with suppress(TypeError, *UNPARSABLE):
        old, new = map(literal_value, texts)
        if isinstance(old, str | bytes) and isinstance(new, str | bytes):
            return len(new) - len(old)
    return None


def _unequal(
    olds: Samples, news: Samples, path: tuple[str, ...], links: Links, linked: int = 0
) -> Iterator[_Part]:
    """`linked` counts the links on the way. Behind one, a version may show fewer properties."""
    if any(old in news for old in olds) or {UNSEEN: True} in (*olds, *news):
        return
    if any(map(is_link, (*olds, *news))):
        targets = links.follow([*olds, *news]) if linked < _MAX_LINKS else [*olds, *news]
        olds, news, linked = targets[: len(olds)], targets[len(olds) :], linked + 1
    if (moving := _shuffled_places(olds)) and all(map(_items, news)):
        olds, news = ([_by_place_and_rank(each, moving) for each in side] for side in (olds, news))
    if _only_some_are_plain([*olds, *news]):
        olds, news = list(map(_opened, olds)), list(map(_opened, news))
    every: Any = [*olds, *news]
    if not all(isinstance(each, dict) for each in every):
        if texts := _unmasked(list(map(_text, olds)), list(map(_text, news))):
            yield path, *texts
        return
    is_cut = linked or any(each.get(UNSEEN) for each in every)
    keys = [key for key in {**every[0], **every[-1]} if IT in key or key == RAISED]
    for key in sorted(keys, key=lambda key: (key != RAISED, key != TYPE, key[0] == HIDDEN)):
        parts = [_part(each, key) for each in every]
        if key == RAISED and len(set(parts)) > 1:  # Reading this part raised.
            yield path, _steady(olds), _steady(news)
            return
        # Whether a call was tried depends on how its code is written, which no caller sees.
        is_optional = key[0] == HIDDEN or key.startswith(f"{IT}(") or _GETTER.fullmatch(key)
        if NOTHING not in parts or not (is_cut or is_optional):
            sides = parts[: len(olds)], parts[len(olds) :]
            yield from _unequal(*sides, (*path, key), links, linked)


def _opened(snapshot: Snapshot) -> dict[str, Snapshot]:
    """Plain data in the form that it would have if it held an object."""
    if isinstance(snapshot, dict):
        return snapshot
    with suppress(TypeError, *UNPARSABLE):
        value = literal_value(snapshot)
        parts = {f"repr({IT})": repr(snapshot)}
        if type(value) is set:
            parts = {MEMBERS: repr(sorted(map(repr, value)))}
        elif type(value) in (list, tuple, dict):
            parts = {key: shown(read()) for key, read in members(value)}
        return {TYPE: repr(type(value).__name__), **parts}
    kind = _BY_BRACKET.get(snapshot[:1]) or repr(re.split(r"\W", snapshot)[0] or "dict")
    return {TYPE: kind, f"repr({IT})": repr(snapshot)}


def _only_some_are_plain(samples: Samples) -> bool:
    """And they may read alike, as a dict and its subclass or an object and its name do."""
    if len(set(map(type, samples))) == 1 or NOTHING in samples:
        return False
    printed = {_text(each) if isinstance(each, dict) else repr(each) for each in samples}
    opened = list(map(_opened, samples))
    outlines = {(str(each.get(TYPE)), str(each.get(f"len({IT})"))) for each in opened}
    return 1 in (len(printed), len(set(map(_text, samples))), len(outlines))


def _items(snapshot: Snapshot) -> list[Snapshot]:
    """Those of a list or a tuple. Anything else has none."""
    if isinstance(snapshot, str):
        with suppress(TypeError, *UNPARSABLE):
            if snapshot[:1] in _BY_BRACKET:
                return list(map(shown, literal_value(snapshot)))
    elif snapshot.get(TYPE) in _BY_BRACKET.values():
        parts = ((key, part) for key, part in snapshot.items() if key.startswith(f"{IT}["))
        return [item for key, part in parts for item in (_items(part) if ":" in key else [part])]
    return []


def _shuffled_places(samples: Samples) -> set[int]:
    """Where the same items stand in another order from run to run, as those of a set do."""
    if all(each == samples[0] for each in samples):
        return set()
    texts = [list(map(_text, _items(each))) for each in samples]
    if any(sorted(each) != sorted(texts[0]) for each in texts):
        return set()
    return {at for at, there in enumerate(zip(*texts, strict=True)) if len(set(there)) > 1}


def _by_place_and_rank(snapshot: Snapshot, moving: Container[int] = ()) -> dict[str, Snapshot]:
    """A list's items in the places that they keep, and all of them in an order that is steady."""
    if not (items := _items(snapshot)):
        return {}
    kind = snapshot[TYPE] if isinstance(snapshot, dict) else _BY_BRACKET[snapshot[0]]
    placed = {f"{IT}[{at}]": item for at, item in enumerate(items) if at not in moving}
    ranked = {f"{_SORTED}[{at}]": item for at, item in enumerate(sorted(items, key=_text))}
    return {TYPE: kind, f"len({IT})": str(len(items)), **ranked, **placed}


def _text(snapshot: Any) -> str:
    """A snapshot in brief."""
    if not isinstance(snapshot, dict):
        return str(snapshot)
    if snapshot == {UNSEEN: True}:
        return _NOT_SEEN
    if error := error_of(snapshot):
        return f"gives {ENDLESS}" if error == ENDLESS else f"raises {error}"
    whole = next((snapshot[k] for k in (f"repr({IT})", f"list({IT})") if k in snapshot), None)
    size = f" of {snapshot[f'len({IT})']} items" if f"len({IT})" in snapshot else ""
    name = str(snapshot.get(TYPE, "iterator")).strip("'")
    return f"<{name}{size}>" if whole is None or size else _text(whole)


def _steady(samples: Samples) -> str:
    """What all have in common, with a mark for the rest."""
    texts = list(map(_text, samples))
    if len(set(texts)) == 1:
        return texts[0]
    tokens = [_TOKEN.findall(text) for text in texts]
    kept = [each[0] if len(set(each)) == 1 else "…" for each in zip_longest(*tokens)]
    if len(set(map(len, tokens))) == 1:
        return "".join(kept)
    ends = [
        each[0] if len(set(each)) == 1 else "…" for each in zip_longest(*(t[::-1] for t in tokens))
    ]
    return "".join([*kept[: kept.index("…") + 1], *ends[: ends.index("…")][::-1]])


def _unmasked(olds: list[str], news: list[str]) -> tuple[str, str] | None:
    """The two texts, if they differ in more than what varies."""
    if set(olds) & set(news):
        return None
    before, after = _steady(olds), _steady(news)
    # A steady answer that has become a clock's, or the reverse. Two runs could be chance.
    fewest, most = sorted((len(set(olds)), len(set(news))))
    began_to_vary = fewest == 1 and most > 2
    fits = any(matches(new, before) for new in news) or any(matches(old, after) for old in olds)
    tokens = zip_longest(_TOKEN.findall(before), _TOKEN.findall(after))
    fits = fits or all(a == b or "…" in (a, b) for a, b in tokens)
    return (before, after) if began_to_vary or not fits else None
