"""Table 4 of Sui et al. 2017: the test error of other auto-encoders, beside the swarm's mSDA."""

from reproduction.cli.console import door

main = door("mnist:table", globals())
