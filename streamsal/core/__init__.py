"""What every layer builds on: array types, geometry, resampling, kernels and the host."""
