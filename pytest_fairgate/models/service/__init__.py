"""A slow, paid or random model, which is asked about each input as seldom as can be."""
