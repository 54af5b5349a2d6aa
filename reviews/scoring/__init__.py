"""Arithmetic and matching that need no database."""
