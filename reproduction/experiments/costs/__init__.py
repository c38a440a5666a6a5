"""Amaral et al.: squared error, cross-entropy and EXP as costs for pre-training."""
