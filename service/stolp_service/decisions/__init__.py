"""The decision log: one entry for each scored request, on disk before its reply."""
