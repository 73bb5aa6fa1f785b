"""The Stolp service: HTTP API, model registry, training jobs and command line."""
