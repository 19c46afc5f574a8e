"""The search for discriminated inputs that are near real rows, but are not in the data."""
