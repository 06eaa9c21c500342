"""The overlay and its views."""
