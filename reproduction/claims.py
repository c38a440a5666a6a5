"""Write the reproduction report, DIR/README.md: the verdict on each claim, from the tables in DIR."""

from reproduction.cli.console import door

main = door("review:claims", globals())
