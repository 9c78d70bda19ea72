"""A study report: the pages' own views, with the methods in prose, as one HTML file."""
