"""Checks on what a claim, a command or the code needs and the upload lacks."""
