"""Job files: writing them, running them, and running them on time."""
