"""Reruns that break the method on purpose, to see which of its passes notice."""
