"""The adaptive CMA-ES, in numba, for any dimension. In reading order:

`parameters`, `state`    what the policy sets, and what a run remembers
`search`                 ask and tell, which goes from phase to phase
`opening`, `descent`, `evolution`, `sweep`, `restarts`    the phases
`model`, `warps`, `trust_region`    the local model, and its lowest point
`adaptation`, `shape`, `noise`, `policy`    what is learnt as a run goes
`points`, `linear`                  bounds and grids; numerics
`worker`, `engine`                  batches of runs; `candidate` and `algorithm` serve tuners
"""
