"""The improved track, as users fit it, against untuned rivals: with few labels, and on real tables."""
