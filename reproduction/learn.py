"""Learn features from your own file with no tuning, and use them. docs/tutorial.md shows how."""

from reproduction.cli.console import door

main = door("learn:learn", globals())
