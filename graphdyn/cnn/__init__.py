"""The cellular neural network of Chua and Yang (1988): templates on images."""

from ._apply import Settled, apply, settle
from ._images import as_image, outputs, read_image
from ._library import templates
from ._network import network, start
from ._template import Template, read_template
from ._unrest import UnsettledError

__all__ = [
    "Settled",
    "Template",
    "UnsettledError",
    "apply",
    "as_image",
    "network",
    "outputs",
    "read_image",
    "read_template",
    "settle",
    "start",
    "templates",
]
