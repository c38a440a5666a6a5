"""Whether Eq. 14 of Sui et al. 2017 trains as printed: its readings compared on validation data."""

from reproduction.cli.console import door

main = door("mnist:ablation", globals())
