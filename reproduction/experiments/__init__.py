"""The protocol behind each table."""
