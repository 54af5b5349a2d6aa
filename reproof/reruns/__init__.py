"""The runner: a process that takes reruns through the API, and does them in the sandbox."""
