"""One optimisation for a user: the variables, the calls, and when to stop, for either algorithm."""
