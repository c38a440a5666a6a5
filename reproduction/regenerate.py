"""Run every table in both tracks, the further seeds and the benchmark, and write the report on the claims."""

from reproduction.cli.console import door

main = door("regenerate:regenerate", globals())
