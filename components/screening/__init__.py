"""The parts of the Screening performance page."""
