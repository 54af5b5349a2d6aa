"""A small synthetic challenge. Its papers, numbers and figures are invented."""
