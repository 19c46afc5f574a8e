"""Gathering all verdicts, and what a run leaves behind."""
