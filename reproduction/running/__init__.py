"""Running an experiment's tasks: in parallel, with progress, and each only once."""
