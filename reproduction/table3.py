"""Table 3 of Sui et al. 2017: the settings of the expert and of the swarm, and the printed ones trained."""

from reproduction.cli.console import door

main = door("mnist:table", globals())
