"""The record as one HTML page, with its charts."""
