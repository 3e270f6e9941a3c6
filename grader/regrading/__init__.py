"""What a results folder remembers of its last run, and what has changed since."""
