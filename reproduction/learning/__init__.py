"""The improved track on the user's own data: the estimator, its model file, and its held-out scores."""
