"""modea's CMA-ES in numba.

Reading order: `state` (what a run remembers), `run` (a run and one generation), then the steps of
a generation: `sampling`, `selection`, `adaptation`, `restarts`, with `strategy` for the constants.
`eigen`, `randomness` and `quasi` are numerics. `vectors` and `structs` teach numba the two kinds of
value that all of it is written in. `engine` spreads runs over threads.
"""
