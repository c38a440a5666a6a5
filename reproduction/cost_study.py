"""Tables 1 to 3 of Amaral et al. 2013: squared error, cross-entropy and EXP as costs for pre-training."""

from reproduction.cli.console import door

main = door("studies:cost_study", globals())
