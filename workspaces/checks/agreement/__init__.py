"""Whether what a write-up says agrees with its results, and with itself."""
