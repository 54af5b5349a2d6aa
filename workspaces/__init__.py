"""What was submitted. This package knows nothing of reviews."""
