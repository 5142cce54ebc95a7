"""Gambit's .nfg format: strategies as counts or labels, then a list of payoffs or of outcomes."""

import re
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from netgames.core.arrays import Floats
from netgames.errors import InputError
from netgames.games.game import Game, check_size
from netgames.games.text import at_line, format_payoff, parse_payoff, quote

# Commas separate as spaces do. A quote that never closes is a token of its own, so it is refused.
_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"|[{}"]|[^\s{}",]+', re.DOTALL)


def parse_nfg(text: str) -> Game:
    tokens = _Tokens(text)
    for allowed in (["NFG"], ["1"], ["R", "D"]):
        tokens.expect(allowed, "the header NFG 1 R")
    title = tokens.string()
    player_names = tokens.group(tokens.string)
    strategies = tokens.group(
        lambda: tokens.group(tokens.string) if tokens.next == "{" else tokens.whole_number()
    )
    counts = [given if isinstance(given, int) else len(given) for given in strategies]
    if len(counts) != len(player_names):
        raise tokens.error(
            f"{len(player_names)} players are named, but {len(counts)} have actions."
        )
    if not counts or not all(counts):
        raise tokens.error("a game needs a player, and every player an action.")
    profiles = check_size(counts)

    if tokens.next.startswith('"'):
        tokens.string()  # the comment
    read_body = _outcome_body if tokens.next == "{" else _payoff_body
    payoffs = read_body(tokens, len(counts), profiles)
    return Game(
        payoffs.reshape(*reversed(counts), len(counts)).T,  # the first player varies fastest
        title=title,
        player_names=_numbered(player_names),
        action_names=[_numbered([""] * s if isinstance(s, int) else s) for s in strategies],
    )


def format_nfg(game: Game) -> str:
    rows = game.payoffs.T.reshape(-1, game.players)
    lines = [
        f"NFG 1 R {_string(game.title)} {_group(game.player_names)}",
        "{ " + " ".join(map(_group, game.action_names)) + " }",
        '""',
        "",
        *(" ".join(map(format_payoff, row)) for row in rows),
    ]
    return "\n".join(lines) + "\n"


class _Tokens:
    """A cursor over the file. `next` is the token not yet taken, and is empty at the end."""

    def __init__(self, text: str) -> None:
        self._rest = _tokens_with_lines(text)
        self._line = 1
        self.next, self._next_line = next(self._rest, ("", 1))

    def error(self, problem: str) -> InputError:
        return at_line(self._line, problem)

    def take(self, wanted: str) -> str:
        if not self.next:
            raise self.error(f"the file ends where {wanted} should follow.")
        token, self._line = self.next, self._next_line
        self.next, self._next_line = next(self._rest, ("", self._line))
        return token

    def expect(self, allowed: list[str], wanted: str) -> None:
        if (token := self.take(wanted)).upper() not in allowed:
            raise self.error(f"expected {wanted}, but found {quote(token)}.")

    def string(self) -> str:
        token = self.take("a quoted label")
        if token == '"':
            raise self.error("a quote opens here and never closes.")
        if not token.startswith('"'):
            raise self.error(f"expected a quoted label, but found {quote(token)}.")
        return re.sub(r'\\(["\\])', r"\1", token[1:-1])

    def whole_number(self) -> int:
        token = self.take("a whole number")
        if not re.fullmatch(r"[0-9]{1,100}", token):
            raise self.error(f"expected a whole number, but found {quote(token)}.")
        return int(token)

    def payoff(self) -> float:
        return parse_payoff(self.take("a payoff"), self._line)

    def until_brace[T](self, read: Callable[[], T]) -> list[T]:
        items = []
        while self.next not in ("}", ""):
            items.append(read())
        self.take("'}'")
        return items

    def group[T](self, read: Callable[[], T]) -> list[T]:
        self.expect(["{"], "'{'")
        return self.until_brace(read)

    def to_end[T](self, read: Callable[[], T], count: int, noun: str) -> Iterator[T]:
        """The last `count` items of the file."""
        for found in range(count):
            if not self.next:
                raise self.error(f"the file ends after {found:,} of its {count:,} {noun}.")
            yield read()
        if self.next:
            extra = self.take("")
            raise self.error(f"{quote(extra)} follows the {count:,} {noun} that the game needs.")


def _tokens_with_lines(text: str) -> Iterator[tuple[str, int]]:
    line, counted = 1, 0
    for token in _TOKEN.finditer(text):
        line += text.count("\n", counted, token.start())
        counted = token.start()
        yield token[0], line


def _payoff_body(tokens: _Tokens, players: int, profiles: int) -> Floats:
    return np.fromiter(tokens.to_end(tokens.payoff, players * profiles, "payoffs"), np.float64)


def _outcome_body(tokens: _Tokens, players: int, profiles: int) -> Floats:
    def outcome() -> list[float]:
        tokens.expect(["{"], "'{' to open an outcome")
        tokens.string()
        payoffs = tokens.until_brace(tokens.payoff)
        if len(payoffs) != players:
            raise tokens.error(f"an outcome needs {players} payoffs, but has {len(payoffs)}.")
        return payoffs

    def choice() -> int:
        if (number := tokens.whole_number()) >= len(outcomes):
            raise tokens.error(f"there is no outcome {number}; {len(outcomes) - 1} are listed.")
        return number

    outcomes = np.array([[0.0] * players, *tokens.group(outcome)])  # outcome 0 pays nothing
    return outcomes[np.fromiter(tokens.to_end(choice, profiles, "outcome numbers"), np.int64)]


def _numbered(labels: list[str]) -> list[str]:
    """Gambit calls whatever has no label by its position."""
    return [label or str(position) for position, label in enumerate(labels, 1)]


def _string(label: str) -> str:
    return '"' + re.sub(r'["\\]', r"\\\g<0>", label) + '"'


def _group(labels: Iterable[str]) -> str:
    return "{ " + " ".join(map(_string, labels)) + " }"
