"""What candidates are run on. `create.make_problem` turns a user's options into a `Problem`."""
