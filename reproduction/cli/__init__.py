"""Flags, messages and exit codes: a file for each family of commands."""
