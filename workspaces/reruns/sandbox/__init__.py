"""Confining a command. `base.py` is the interface, and `bubblewrap.py` its one back end."""
