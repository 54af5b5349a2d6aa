"""The REST API. Its routes, keys and error codes are a public contract (docs/api.md)."""
