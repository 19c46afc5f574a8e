"""One adapter for each kind of model, and the ordered table that chooses among them."""
