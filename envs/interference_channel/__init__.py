"""The parallel interference channel of Rose et al."""

from netgames.envs.interference_channel.rules import InterferenceChannel

__all__ = ["InterferenceChannel"]
