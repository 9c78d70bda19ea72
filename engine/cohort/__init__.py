"""From a file to a checked cohort: table, cells, column roles, audit and analysis scales."""
