"""The building blocks that the methods share: one of each."""
