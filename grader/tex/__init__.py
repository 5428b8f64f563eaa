"""Processing of TeX source, shared by the handouts, the reports and the marking page."""
