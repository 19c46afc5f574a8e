"""Evidence that the model sees its rows as it was trained to, and answers each one by itself."""
