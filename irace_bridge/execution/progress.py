"""Shows how far the work has come."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from tqdm import tqdm

_TICK_SECONDS = 0.5

Counter = Callable[[float], object]


class _Bar(tqdm):  # type: ignore[misc]
    _lock = threading.RLock()  # tqdm's own is shared between processes, and starts one more


@dataclass(frozen=True)
class Progress:
    shown: bool = False  # as a bar on standard error, if that is a terminal
    counter: Counter | None = None  # takes all counts, in place of bars

    @contextmanager
    def counting(self, label: str, total: int | None, unit: str) -> Iterator[Counter]:
        if self.counter:
            yield self.counter
            return
        with _Bar(
            desc=label,
            total=total,
            unit=f" {unit}",
            unit_scale=unit == "seconds" or (total or 0) >= 100_000,
            leave=False,
            disable=None if self.shown else True,
            delay=0.2,
            miniters=0,
            smoothing=0,
        ) as bar:
            done = threading.Event()

            def tick() -> None:
                """Or the screen would stay empty until a slow run had ended."""
                while not done.wait(_TICK_SECONDS):
                    bar.update(0)

            if not bar.disable:
                threading.Thread(target=tick, daemon=True).start()
            try:
                yield bar.update
            finally:
                done.set()
