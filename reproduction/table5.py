"""Table 5 of Sui et al. 2017: lip reading on OuluVS, and below it on AVLetters and MIRACL-VC1."""

from reproduction.cli.console import door

main = door("lips:table5", globals())
