"""From audits, verdicts and trials to the record."""
