"""The command line. Each command is a function that adds its options to a parser, and returns what runs it."""
