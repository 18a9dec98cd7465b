"""Single web pages that need no server and no network, and in which text stays text."""
