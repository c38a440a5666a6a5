"""Whether the improved search's fitnesses predict the final error, and how its swarm compares with others."""

from reproduction.cli.console import door

main = door("studies:search_study", globals())
