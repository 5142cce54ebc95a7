"""Nodes buy one-way links, and gain from every node that they can reach."""

from netgames.envs.network_formation.analysis import is_critically_connected, is_efficient, is_wheel
from netgames.envs.network_formation.rules import NetworkFormation

__all__ = ["NetworkFormation", "is_critically_connected", "is_efficient", "is_wheel"]
