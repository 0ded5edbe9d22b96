"""modea's CMA-ES in numba.

Reading order: `state` (what a run remembers), `run` (a run and one generation), then the steps of
a generation: `sampling`, `selection`, `adaptation`, `restarts`, `switching`, with `strategy` for the constants.
`eigen`, `randomness` and `quasi` are numerics. `vectors`, `pointers` and `structs` teach numba the
values that all of it is written in. `worker` keeps several runs going on a thread, and `engine`
spreads runs over threads.
"""
