"""PL-SRD and its graph."""
