"""irace's racing and capping joined to a model, as the thesis's last section asks for.

Both of its searches draw points from the `cube`, pool runs in the `model`, and end in a last race.

For many short runs, `tuner` has the loop and `racing` the races. `evidence` and `additive` turn
runs into estimates of log cost, `niches` keeps several families of candidates alive, and
`proposals` says where to look next.

For a user's algorithm, `steady` has the loop, `pace` its rounds and `rota` its instances. `beliefs`
gives the runs' `scores` to the model of `effects`, `climbing` says where to look next, and `final`
decides.
"""
