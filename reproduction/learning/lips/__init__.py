"""The lip reader that users train and apply."""
