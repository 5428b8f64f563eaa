"""Creation of a release: the bundle's files, the handouts, the leak scan and the smoke test."""
