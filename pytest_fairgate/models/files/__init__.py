"""Opening and saving model files."""
