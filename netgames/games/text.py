"""Payoffs and labels as text, and errors that name a line."""

import re
import reprlib

from netgames.core.limits import MAX_PAYOFF
from netgames.errors import InputError

_NUMBER = re.compile(r"([+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?)(?:/(\d+))?", re.ASCII)


def at_line(line: int, problem: str) -> InputError:
    return InputError(f"line {line}: {problem}")


def quote(text: str) -> str:
    """A piece of a file, made short and printable for a message."""
    return reprlib.repr(text)


def printable(label: str) -> str:
    """A label on one line, with its control characters spelled out rather than obeyed."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in " ".join(label.split()))


def is_number(text: str) -> bool:
    return _match(text) is not None


def parse_payoff(text: str, line: int) -> float:
    """An integer, a decimal or a fraction such as 5/2."""
    if not text:
        raise at_line(line, "a payoff is blank.")
    number = _match(text)
    divisor = float(number[2] or 1) if number else 0
    if not number or not divisor:
        raise at_line(line, f"the payoff {quote(text)} is not a number such as 3, -0.5 or 5/2.")
    payoff = float(number[1]) / divisor
    if not abs(payoff) <= MAX_PAYOFF:
        raise at_line(line, f"the payoff {quote(text)} is not within ±{MAX_PAYOFF:g}.")
    return payoff


def format_payoff(payoff: float) -> str:
    """The shortest text that reads back as the same float."""
    return repr(float(payoff)).removesuffix(".0").replace("e+", "e")


def _match(text: str) -> re.Match[str] | None:
    return _NUMBER.fullmatch(text.replace("\N{MINUS SIGN}", "-"))
