"""`fairgate init`: look at a table and a model, and write a configuration that is seen to work."""
