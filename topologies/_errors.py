"""The package's one exception."""


class TopologyError(ValueError):
    """A graph, or an argument that describes one, cannot be used.

    Examples
    --------
    >>> import topologies as tp
    >>> try:
    ...     tp.ring(0)
    ... except tp.TopologyError as error:
    ...     print(error)
    n must be a whole number of at least 1, not 0.
    """
