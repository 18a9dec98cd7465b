"""LIFT and its work for one label."""
