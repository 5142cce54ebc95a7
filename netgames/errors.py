"""The errors that netgames raises on purpose. The command line prints them without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class NetgamesError(Exception):
    """The base of every error that names something the caller can put right."""


class InputError(NetgamesError, ValueError):
    """A parameter, name, action, file or pairing is not valid."""


class LimitError(InputError):
    """A request is larger than a stated limit."""


class StateError(NetgamesError, RuntimeError):
    """A call came at the wrong time, such as a step outside an episode."""


def unknown_name(kind: str, name: object, known: Iterable[str]) -> InputError:
    """The error for a name that is not among `known`, with the nearest one suggested."""
    names = sorted(known)
    nearest = get_close_matches(str(name).lower(), names, n=1)
    hint = f"Did you mean {nearest[0]!r}?" if nearest else f"Known: {', '.join(names) or 'none'}."
    return InputError(f"Unknown {kind} {name!r}. {hint}")
