"""The parts from which a mitigated model decides: scores, groups and cuts."""
