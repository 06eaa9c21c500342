"""What a frame needs, decided from the images alone: bars, cuts and keyframes."""
