"""The convolutional lip reader: its inputs, its layers and its training."""
