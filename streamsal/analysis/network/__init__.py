"""The network: ours finds subjects, gaze, faces and text, and a user's finds subjects."""

from functools import lru_cache

from streamsal.analysis.network.base import Network
from streamsal.analysis.network.built_in import BuiltInNetwork
from streamsal.analysis.network.custom import CustomNetwork
from streamsal.config import Prior


@lru_cache(maxsize=4)
def load_network(settings: Prior, photo: bool) -> Network:
    """Shared between detectors, as loading costs more than a photo does."""
    return (CustomNetwork if settings.model else BuiltInNetwork)(settings, photo)
