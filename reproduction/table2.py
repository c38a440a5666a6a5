"""Table 2 of Sui et al. 2017: the test error of mSDAs tuned by an expert and by a particle swarm."""

from reproduction.cli.console import door

main = door("mnist:table", globals())
