"""Whether the swarm of Sui et al. 2017 matches the expert, under each reading, on validation data."""

from reproduction.cli.console import door

main = door("mnist:readings", globals())
