"""EMC and its parts."""
