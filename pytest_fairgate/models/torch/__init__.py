"""Running and tracing torch modules. Importing anything here imports torch."""
