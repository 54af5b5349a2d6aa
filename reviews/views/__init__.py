"""Pages. A view finds its object through a visibility query, then calls the domain."""
