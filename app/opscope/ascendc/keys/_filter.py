"""Narrowing a list of keys by words and by the values of template fields."""

from collections.abc import Callable

from opscope.ascendc.keys._key_set import KeySet, TilingKey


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
    # A template that selects nothing leaves key 0, which has no fields.
    template = keyset.template if keyset.keys and keyset.keys[0].values else None
    fields = list(enumerate(template.fields if template else ()))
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
    # Most keys share these three objects with many others, and paths hash slowly.
    answers: dict[tuple[int, int, str | None], bool] = {}

    def matches(key: TilingKey) -> bool:
        typing, place, struct = key.typing, key.place, key.tiling_struct
        shared = (id(typing), id(place), struct)
        if shared not in answers:
            text = f"{typing.label} {typing.origin} {struct or ''} {place or ''}"
            answers[shared] = word in text.casefold()
        return answers[shared]

    if not named:
        return matches
    return lambda key: matches(key) or any(key.values[i] in vs for i, vs in named)
