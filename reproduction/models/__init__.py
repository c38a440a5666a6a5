"""Objectives as PyTensor graphs, their compilation, the training loop and the estimators."""
