"""Cut-offs, classes and strata: slices of an audit, of which the worst decides."""
