"""One question per page: its layout, and thin callbacks."""
