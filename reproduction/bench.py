"""Measure training and LBP-TOP beside their limits and their peers. Run nothing else meanwhile."""

from reproduction.cli.console import door

main = door("bench:bench", globals())
