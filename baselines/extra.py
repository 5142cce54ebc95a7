"""The check that the `deep` extra is installed."""

from importlib.util import find_spec

from netgames.errors import StateError

_MODULES = ("torch", "stable_baselines3", "sb3_contrib", "greenlet")


def require_deep(*more: str) -> None:
    """Raise an error that says what to install, unless deep learners can be trained."""
    if missing := [name for name in (*_MODULES, *more) if find_spec(name) is None]:
        raise StateError(
            f"Deep learners need {', '.join(missing)}: install the extra netgames[deep], as with "
            "pip install '.[deep]' in a clone."
        )
