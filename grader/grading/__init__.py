"""Judge returned values, and compute scores and feedback. Student code runs only in a backend."""
