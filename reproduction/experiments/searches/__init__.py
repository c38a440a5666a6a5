"""Two studies of the improved search: whether its fitnesses predict the final error, and how it compares."""
