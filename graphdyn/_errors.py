"""The exceptions that graphdyn raises."""


class GraphdynError(Exception):
    """The base of every error that graphdyn raises."""


class InputError(GraphdynError, ValueError):
    """An argument cannot be used. The message names it and the fix."""


class TraceError(InputError):
    """A model or coupling does something that cannot be turned into equations."""


class IntegrationError(GraphdynError, ArithmeticError):
    """A run blew up, or cannot be advanced at the tolerance asked for."""
