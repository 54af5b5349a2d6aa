"""The Python and the packages of a rerun: finding what a work asks for, installing it, and keeping it."""
