"""Detection of rare code that submissions share. The results are for staff review, and change no score."""
