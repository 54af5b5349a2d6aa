"""The endpoints that are shaped for a model's reading."""
