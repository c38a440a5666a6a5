"""Train a lip reader on your clips, and apply it to new ones."""

from reproduction.cli.console import door

main = door("lipread:lipread", globals())
