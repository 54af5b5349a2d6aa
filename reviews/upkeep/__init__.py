"""What whoever runs the site does to all of it: back up, restore, check and rebuild."""
