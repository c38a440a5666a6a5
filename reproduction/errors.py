"""The errors that a command shows as one message, without a traceback."""


class UserError(ValueError):
    """Bad input or a bad setting. The message names the cause and, where there is one, the file."""


class WriteError(OSError):
    """A write failed. Unlike most of the system's own errors, the message names the path."""

    def __str__(self) -> str:
        return f"Cannot write {self.filename}: {self.strerror}."


class DivergenceError(UserError):
    """Training left the range of float32. A search counts this as the worst fitness and goes on."""
