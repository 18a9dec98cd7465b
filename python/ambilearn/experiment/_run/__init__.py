"""Running models on folds."""
