"""The classical learners, one module per family."""
