"""Read the files that organizers load: claim lists and anchors."""
