"""The signs that a check could not have failed."""
