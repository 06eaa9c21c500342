"""Cues for each pixel: arrays in, arrays out."""
