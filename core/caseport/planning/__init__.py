"""Pure functions from the cases and the records to a plan, and the checks on it."""
