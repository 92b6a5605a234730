"""Turns keywords into flags."""

import difflib
import functools
import keyword
import os
from collections.abc import Iterable, Mapping

from . import _native


@functools.cache
def options_of(command: str) -> dict[str, _native.Option]:
    """By keyword. A flag that is a word of Python gets an underscore, as in for_."""
    named = {option.flag[2:].replace("-", "_"): option for option in _native.options(command)}
    return {name + "_" * keyword.iskeyword(name): option for name, option in named.items() if name != "json"}


def spelled(value: object) -> str:
    if isinstance(value, (str, os.PathLike)):
        return os.fsdecode(value)
    if isinstance(value, Mapping):
        return ",".join(f"{name}={item}" for name, item in value.items())
    if isinstance(value, Iterable):
        return ",".join(map(spelled, value))
    return str(value)


def flags_of(command: str, keywords: Mapping[str, object]) -> dict[str, bytes]:
    options = options_of(command)
    flags = {"--json": b"true"}
    for name, value in keywords.items():
        if name not in options:
            hint = "".join(f" Did you mean {near}?" for near in difflib.get_close_matches(name, options, n=1))
            raise TypeError(f"{command}() has no keyword {name}.{hint}")
        option = options[name]
        if value is None:
            continue
        if option.value:
            flags[option.flag] = os.fsencode(spelled(value))
        elif value not in (True, False):
            raise TypeError(f"{command}(): {name} is True or False, not {value!r}.")
        elif value or f"no_{name}" in options:
            flags[(option if value else options[f"no_{name}"]).flag] = b"true"
    return flags
