"""Two learning networks as scikit-learn estimators: a spiking classifier and a memristor perceptron.

They need the extra ``learning``: in a clone, run ``pip install '.[learning]'``.
"""

try:
    from sklearn.utils.validation import validate_data as _validate_data  # noqa: F401
except ImportError as error:  # missing, or too old to have that function
    raise ImportError(
        "graphdyn.learning needs the extra graphdyn[learning]: pip install 'scikit-learn>=1.6'"
    ) from error

from ._device import memristor_pulse
from ._esnn import ESNNClassifier
from ._hypercube import make_hypercube
from ._perceptron import MemristorPerceptron
from ._search import QPSOSearch

__all__ = ["ESNNClassifier", "MemristorPerceptron", "QPSOSearch", "make_hypercube", "memristor_pulse"]
