"""Narrowing a list of keys by words and by the values of template fields."""

import functools
from collections.abc import Callable

from opscope.ascendc._model import KeySet, TilingKey


def filter_keys(keyset: KeySet, text: str) -> list[TilingKey]:
    """The keys that match every word.

    ``NAME=VALUE`` or ``NAME=A,B`` asks for a field's value. Any other word may be part
    of the key, or of its type, struct, source file or a field's named value.
    """
    keys = list(keyset.keys)
    for word in text.casefold().split():
        keys = list(filter(_test_for(keyset, word), keys))
    return keys


def _test_for(keyset: KeySet, word: str) -> Callable[[TilingKey], bool]:
    fields = list(enumerate(keyset.template.fields if keyset.template else ()))
    name, equals, wanted = word.partition("=")
    for index, field in fields:
        if equals and field.name.casefold() == name:
            labels = set(wanted.split(","))
            allowed = {
                value
                for value in field.values
                if not wanted or labels & {str(value), field.label(value).casefold()}
            }
            return lambda key: key.values[index] in allowed
    if word.isdigit():
        return lambda key: word in str(key.value)
    if word.startswith("0x"):
        return lambda key: hex(key.value).startswith(word)
    named = [
        (index, {v for v in field.values if word in field.label(v).casefold()})
        for index, field in fields
    ]
    named = [(index, values) for index, values in named if values]
    typings = {id(key.typing): key.typing for key in keyset.keys}
    typed = {
        i for i, t in typings.items() if word in f"{t.label} {t.origin}".casefold()
    }

    @functools.cache
    def holds(thing: object) -> bool:
        return thing is not None and word in str(thing).casefold()

    return lambda key: (
        id(key.typing) in typed
        or holds(key.tiling_struct)
        or holds(key.place)
        or (bool(named) and any(key.values[i] in values for i, values in named))
    )
