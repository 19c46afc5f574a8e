"""From the trees of each library to the neutral form."""
