"""The one error that bad input raises."""


class InvalidInput(ValueError):
    """The input is wrong. The message names the cause and the place; the command exits 2."""
