"""Show submitted files without giving them any of the site's rights."""
