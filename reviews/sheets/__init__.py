"""Read the files that organizers load: claims, anchors, people, rubrics and a judge's records."""
