"""Many sources at once, on this machine or a cluster."""
