"""Running submitted code again in a sandbox, and comparing what it writes with what was submitted."""
