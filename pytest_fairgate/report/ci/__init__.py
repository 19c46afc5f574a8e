"""The record in the formats of CI hosts."""
