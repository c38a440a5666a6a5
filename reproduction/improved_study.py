"""The improved track against untuned rivals: on MNIST with 1,000 labels, and on real tables."""

from reproduction.cli.console import door

main = door("studies:improved_study", globals())
