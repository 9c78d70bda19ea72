"""The views of uploading a cohort, and of its audit."""
