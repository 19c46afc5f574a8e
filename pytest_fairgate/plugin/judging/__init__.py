"""Reaching and explaining each test's verdicts, in the process that runs it."""
