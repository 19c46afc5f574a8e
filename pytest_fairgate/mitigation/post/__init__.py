"""Methods that change how the model's scores become decisions."""
