"""What the pages in `_templates` show of the rows."""
