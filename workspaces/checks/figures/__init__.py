"""Tell a copy of a picture from a picture that only looks like it."""
