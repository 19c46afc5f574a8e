"""The record as terminal text and Markdown, and the sentences that all outputs share."""
