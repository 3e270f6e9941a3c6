"""Which of a notebook's statements to run, and the shell that runs them."""
