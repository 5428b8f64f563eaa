"""`gradebook.sqlite` and marking packets. All SQL is here, in one module for each group of tables."""
