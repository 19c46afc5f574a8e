"""The search for parts of the data inside which the protected groups fare most differently."""
