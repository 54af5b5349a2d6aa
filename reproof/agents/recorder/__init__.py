"""`reproof record`: AgentActionBench's action recorder, with a journal, limits and the hashes of files.

`server` offers the four tools, and `recording` does and logs each. Nothing here needs Django.
"""
