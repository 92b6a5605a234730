"""How should this model be split over these GPUs, and why?

Each function is the command of its name. It takes the command's files, and its flags as keywords, and returns what
--json prints.
"""

import json
import os
import warnings
from collections.abc import Iterable, Mapping
from typing import Any

from . import _native
from ._keywords import flags_of
from ._native import InputError as InputError
from ._native import WriteError as WriteError

__version__: str = _native.version
__all__ = ["InputError", "InputWarning", "WriteError", "inspect", "predict", "search", "simulate"]

File = str | os.PathLike[str]


class InputWarning(UserWarning):
    """Something about the input that does not stop the work."""


def _run(command: str, files: Iterable[File], keywords: Mapping[str, object]) -> dict[str, Any]:
    output, notes = _native.run(command, [os.fsencode(file) for file in files], flags_of(command, keywords))
    for note in notes:
        warnings.warn(note, InputWarning, stacklevel=3)
    answer: dict[str, Any] = json.loads(output)
    return answer


def simulate(*files: File, **flags: object) -> dict[str, Any]:
    """Simulate one strategy, as in simulate(model="llama-3.1-8b", dp=4, tp=2)."""
    return _run("simulate", files, flags)


def search(*files: File, **flags: object) -> dict[str, Any]:
    """Find the best strategies. A keyword of the strategy fixes its setting, or lists the values to try."""
    return _run("search", files, flags)


def inspect(*files: File, **flags: object) -> dict[str, Any]:
    """Say what a file or a folder is, and sum it up."""
    return _run("inspect", files, flags)


def predict(*files: File, **flags: object) -> dict[str, Any]:
    """Predict each row of a table of runs, and score it where it was measured."""
    return _run("predict", files, flags)
