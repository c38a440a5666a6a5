"""The endings of the file names that are read, in lower case."""

VIDEO_SUFFIXES = (
    ".avi", ".mp4", ".mpg", ".mpeg", ".mov", ".m4v", ".mkv", ".webm",
    ".wmv", ".flv", ".3gp", ".dv", ".vob", ".mts", ".m2ts", ".y4m",
)  # fmt: skip
IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".pgm", ".ppm", ".webp")
