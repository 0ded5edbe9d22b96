"""modea's CMA-ES in numba. In reading order:

`state`       what a run remembers
`run`         a run, and one generation of it
`sampling`, `selection`, `adaptation`, `restarts`, `switching`    the steps of a generation
`strategy`    the constants between restarts
`worker`      several runs in turn on one thread; `engine` spreads runs over threads
`eigen`, `quasi`    numerics
"""
