"""The commands that students run inside a released bundle, from a terminal or a notebook."""
