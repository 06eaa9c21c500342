"""Files, photos, cameras and network streams, as frames."""
