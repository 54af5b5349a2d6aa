"""The pages on which a rerun is planned, followed and read."""
