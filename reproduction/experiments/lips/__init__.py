"""Section 4.2.2 of Sui et al.: lip reading, leaving one speaker out. Also their Tables 1 and 5."""
