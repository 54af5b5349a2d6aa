"""The endpoints by which an organizer's script runs a challenge. Each calls the same function as its page."""
