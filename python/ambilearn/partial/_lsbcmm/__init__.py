"""LSB-CMM and its gate."""
