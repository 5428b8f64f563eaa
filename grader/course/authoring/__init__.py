"""Loading of a course's source: directory layout, problem specs, references and written questions."""
