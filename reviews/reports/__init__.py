"""Typeset, sign and verify report PDFs."""
