"""Table 1 of Sui et al. 2017: the ten phrases of OuluVS."""

from reproduction.cli.console import door

main = door("lips:table1", globals())
