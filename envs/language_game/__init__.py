"""A population that must agree on words for events."""

from netgames.envs.language_game.rules import LanguageGame

__all__ = ["LanguageGame"]
