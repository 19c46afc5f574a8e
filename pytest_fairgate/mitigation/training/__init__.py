"""Training a copy of the user's model, for the methods that need one."""
