"""Writes the module's stub to the file that is named, with a keyword for each flag of the program's own tables."""

import re
import sys
from pathlib import Path

import shardscope
from shardscope._keywords import options_of

HEAD = """\
from collections.abc import Iterable, Mapping
from os import PathLike
from typing import Any, Literal

from ._native import InputError as InputError
from ._native import WriteError as WriteError

__version__: str
File = str | PathLike[str]

class InputWarning(UserWarning): ...
"""


def type_of(placeholder: str, takes_lists: bool) -> str:
    """By what stands for the value in the help. Any number may also be text with a unit, such as "2T" or "50ms"."""
    if not placeholder:
        return "bool"
    if re.search(r"FILE|FOLDER|\.(json|csv)", placeholder):
        return "File"
    if "=" in placeholder:
        return "Mapping[str, object] | str"
    if re.fullmatch(r"[a-z0-9-]+(\|[a-z0-9-]+)+", placeholder):
        # Editors offer the choices, but other spellings and lists of them are read too.
        words = placeholder.split("|")
        one = f"Literal[{', '.join(word if word.isdigit() else repr(word) for word in words)}] | File"
        return f"{one} | Iterable[str | int]"
    return "float | str | Iterable[float | str]" if takes_lists or "," in placeholder else "float | str"


def signature_of(command: str) -> str:
    options = options_of(command)
    lines = [f"def {command}(", "    *files: File,"]
    lines += [f"    {name}: {type_of(one.value, command == 'search')} | None = None," for name, one in options.items()]
    lines += [") -> dict[str, Any]:", f'    r"""{getattr(shardscope, command).__doc__}', ""]
    lines += [f"    {name}: {one.help}" for name, one in options.items()]
    return "\n".join([*lines, '    """', ""])


if __name__ == "__main__":
    commands = ["simulate", "search", "inspect", "predict"]
    Path(sys.argv[1]).write_text("\n".join([HEAD, *map(signature_of, commands)]), encoding="utf-8")
