"""Frames, sound and time as FFmpeg, Pillow and cameras give and take them."""
