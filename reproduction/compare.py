"""Show each cell of a run beside the published and the committed one.

The status is 1 if any departs, or if none could be checked.
"""

from reproduction.cli.console import door

main = door("review:compare", globals())
