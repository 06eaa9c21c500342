"""One output a file, each named after its field of `Outputs`."""
