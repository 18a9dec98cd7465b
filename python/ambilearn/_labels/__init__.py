"""Every form in which labels arrive, read into a matrix and its classes."""
