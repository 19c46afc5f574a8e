"""Recorded decisions that an engine counts, so that only the counts come back."""
