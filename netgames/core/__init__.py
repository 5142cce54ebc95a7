"""The protocols that environments, learners and the engine share."""
