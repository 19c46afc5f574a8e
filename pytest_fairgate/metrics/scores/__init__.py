"""Scores and ranks: who they select, and the metrics that read them without a cut-off."""
