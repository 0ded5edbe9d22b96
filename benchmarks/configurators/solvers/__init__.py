"""Each module has a `space()` whose defaults are the solver's own, `solve` and a `TIME_LIMIT`."""
