"""What people decide about submitted work."""
