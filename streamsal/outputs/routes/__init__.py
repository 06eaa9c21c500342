"""The ways by which an encoded video leaves: a file, a pipe, segments, HLS or an address."""
