"""What each of our own programs does first. A user's process is left as it is."""

import gc
import os


def prepare_process() -> None:
    # Matrices here are tiny, and BLAS's idle threads would take time from ours.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(100_000)  # imports make many objects, and next to no garbage
