"""Giving gates and fixtures the configured model and data."""
