"""Searches over the settings of a stack."""
