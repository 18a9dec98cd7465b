"""Columns of text and of images, as numbers."""
