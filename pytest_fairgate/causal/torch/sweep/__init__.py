"""The fast path for a network that ends in a chain of dense layers."""
