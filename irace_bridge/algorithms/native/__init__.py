"""What the compiled algorithms share.

`vectors`, `pointers`, `structs`    what numba is taught so that the rest can be short
`ordering`, `randomness`            numerics
`curves`                            the measures that add up as a run goes
`threads`                           spreads a batch of runs over threads
"""
