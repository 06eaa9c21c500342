"""Measures of each cell. Arrays in, arrays out: a method a file."""
