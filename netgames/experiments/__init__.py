"""Comparisons of learners."""
