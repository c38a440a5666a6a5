"""Why the swarm of Sui et al. 2017 ends behind the expert: its moves, made alone, on validation data."""

from reproduction.cli.console import door

main = door("mnist:ablation", globals())
