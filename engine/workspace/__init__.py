"""What the dashboard keeps: each visitor's cohorts, fits and rules, and the queue that runs the fits."""
