"""The views of the lessons and of the replication."""
