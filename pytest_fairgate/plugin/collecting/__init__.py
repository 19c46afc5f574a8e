"""Finding a run's configuration, and turning its limits and markers into gates."""
