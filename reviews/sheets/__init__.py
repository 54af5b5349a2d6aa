"""Organizers' files: read claims, anchors, people, rubrics and a judge's records, and write tables."""
