"""Optical flow, and carrying maps along it."""
