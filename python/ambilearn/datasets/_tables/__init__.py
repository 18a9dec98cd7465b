"""Users' tables: their cells, the roles of their columns, and signs of leaks."""
