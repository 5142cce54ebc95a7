"""Multi-agent reinforcement learning in games and wireless networks."""
