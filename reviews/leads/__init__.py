"""Leads once they are filed: which are one, who sees them, what people answer, and later revisions."""
