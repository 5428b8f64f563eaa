"""The build: from problem specs to validated suites of cases, expected values and known mistakes."""
