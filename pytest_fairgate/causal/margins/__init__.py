"""The fast path for models that decide by a sum: linear models and tree ensembles."""
