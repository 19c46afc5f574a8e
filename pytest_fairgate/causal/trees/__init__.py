"""Tree ensembles in one neutral form, and what forcing a column does to their margins."""
