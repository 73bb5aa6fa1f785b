"""Four geometric classifiers on NumPy and numba, usable without the service."""
