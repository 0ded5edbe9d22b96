"""The two loops where stock mipego spends its time, in numba."""
