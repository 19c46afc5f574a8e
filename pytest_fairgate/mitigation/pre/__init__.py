"""Methods that change the training rows."""
