"""The bidding game of Wu et al., "A Competitive Rate Allocation Game"."""

from netgames.envs.rate_allocation.analysis import Analysis, analyse
from netgames.envs.rate_allocation.rules import HIGH, LOW, RateAllocation

__all__ = ["HIGH", "LOW", "Analysis", "RateAllocation", "analyse"]
