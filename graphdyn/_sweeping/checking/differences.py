"""Saying in words where two descriptions differ."""

import itertools
from collections.abc import Container, Iterator
from typing import Any

_WRAPPERS = ("items", "uses", "values", "data", "state", "function")  # steps of a path that say nothing
_MOST_SHOWN, _MOST_CHARACTERS = 6, 60
_ABSENT = object()


def _shown(form: Any) -> str:
    if form is _ABSENT:
        return "absent"
    if isinstance(form, dict):
        return f"a {form.get('kind', 'dict')}"
    text = repr(form)
    return text if len(text) <= _MOST_CHARACTERS else f"{text[:_MOST_CHARACTERS]}..."


def _walk(old: Any, new: Any, path: tuple[str, ...], ignored: Container[str]) -> Iterator[str]:
    where = " > ".join(path)
    if isinstance(old, dict) and isinstance(new, dict) and old.get("kind") == new.get("kind"):
        if old.get("kind") == "function" and old.get("code") != new.get("code"):
            yield f"{where}: its code differs (or the version of Python)"
        elif old.get("kind") == "function" and "name" in old and old["name"] == new.get("name"):
            # A library made it, and another release may give it other variables beside these.
            was, now = old["uses"]["items"], new["uses"]["items"]
            for key in (key for key in was if key in now):
                yield from _walk(was[key], now[key], (*path, key), ignored)
        elif old.get("kind") == "Tape" and old != new:
            yield f"{where}: its equations differ"
        else:
            for key in old | new:
                inner = path if key in _WRAPPERS and "kind" in old else (*path, key)
                yield from _walk(old.get(key, _ABSENT), new.get(key, _ABSENT), inner, ignored)
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for k, pair in enumerate(zip(old, new, strict=True)):
            yield from _walk(*pair, (*path, str(k)), ignored)
    elif (old != new or type(old) is not type(new)) and not (isinstance(new, str) and new in ignored):
        yield f"{where}: was {_shown(old)}, now {_shown(new)}"


def differences(old: Any, new: Any, ignored: Container[str] = ()) -> list[str]:
    """Return a line for each of the first few differences, but for those whose new text is `ignored`."""
    return list(itertools.islice(_walk(old, new, (), ignored), _MOST_SHOWN))
