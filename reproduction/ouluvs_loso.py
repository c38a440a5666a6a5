"""Lip reading on one corpus, leaving one speaker out: LBP-TOP with an SVM, and with the swarm's mSDA."""

from reproduction.cli.console import door

main = door("lips:ouluvs_loso", globals())
