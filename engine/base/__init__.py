"""What everything else stands on: errors, records, files, kernels and runners."""
