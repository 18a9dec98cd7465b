"""SubCod and its sub-concepts."""
