"""The loop that seats learners in an environment and records what happens."""
