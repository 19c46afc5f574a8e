"""Interventions on the columns and neurons of a torch module."""
