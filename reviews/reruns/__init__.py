"""Running a submission's code again: the queue, the runners that empty it, and what they send back."""
