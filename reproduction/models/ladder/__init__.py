"""A stacked denoising auto-encoder that trains together with its classifier, after Rasmus et al. 2015."""
