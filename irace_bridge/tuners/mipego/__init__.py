"""MIP-EGO: the real package, with a compiled predictor and search in place of its slow ones."""
