"""Data sets: reading one, bringing its images to the network, and dividing it."""
