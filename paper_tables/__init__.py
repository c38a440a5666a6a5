"""The tables of both papers as printed, as CSV. Only reports read them."""
