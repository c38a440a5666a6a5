"""Show each cell of a run beside the published and the committed one. The status is 1 if any departs."""

from reproduction.cli.console import door

main = door("review:compare", globals())
