"""Tuners. Each is a function from a `Workbench` to a `Choice`, imported only when asked for."""

TUNERS = {
    "irace": "irace.tuner:tune",
    "mipego": "mipego.tuner:tune",
    "naive-sequential": "sequential:tune_best",
    "sequential": "sequential:tune_thirty",
    "hybrid": "hybrid.tuner:tune",
    "random": "random_search:tune",
}
