"""The files that the demo's teams submit, with one module for each format."""
