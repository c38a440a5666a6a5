"""Tables 2 to 4 of Sui et al., and two ablations."""
