"""From a result to a QP map, and from the map to an encoder."""
