"""A metric across commits."""
