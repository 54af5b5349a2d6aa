"""From a result file to the event of a trace that made it, and what the trace shows about the result."""
