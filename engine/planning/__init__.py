"""Studies that have not been done yet: what they would see, and how large they must be."""
