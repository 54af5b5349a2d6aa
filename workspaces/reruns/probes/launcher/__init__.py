"""The part of the probes that runs in the sandbox, in every Python that the command starts.

It is copied there under another name, and runs under Python 3.8 or later with only the standard library.
So its modules import each other relatively, and nothing else of Reproof.
"""
