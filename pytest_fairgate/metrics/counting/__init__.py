"""From rows and decisions to counts, values and intervals."""
