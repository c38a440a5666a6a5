"""Cells, intervals, verdicts, tables and figures."""
