"""Which part of each frame a reframed clip shows."""
