"""Any place in a revision as a model reads it: plain text and pictures, a page at a time."""
