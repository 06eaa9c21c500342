"""The two ways from a measured frame to saliency and objects: with the network, and without."""
