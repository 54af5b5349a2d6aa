"""What the author has, beside what the author quotes from the paper."""
