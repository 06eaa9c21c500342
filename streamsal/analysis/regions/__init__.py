"""Liang et al.: from pixels to regions, and from regions to objects."""
