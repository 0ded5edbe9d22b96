"""All use of rpy2: R inside this process."""

import logging
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from irace_bridge.errors import RunError, UserError

_HOW_TO_GET = (
    "run `make env` in a clone, or `conda install -c conda-forge r-irace` and `pip install rpy2`; "
    "the other tuners need neither"
)
_OUR_REFUSAL = "irace-bridge: "  # from R/batch_runner.R

# Each of these returns text, starting with "error" if R raised one, so that R prints nothing.
_GUARDED = """function(...) tryCatch({{
  capture.output(value <- suppressWarnings(suppressMessages((function{})(...))))
  value
}}, error = function(e) c("error", conditionMessage(e)))"""


@cache
def r_interface() -> Any:
    beside_python = Path(sys.prefix, "lib", "R")  # a conda environment, even if not activated
    if beside_python.is_dir():
        os.environ.setdefault("R_HOME", str(beside_python))
    logging.getLogger("rpy2").setLevel(logging.CRITICAL)
    handler = signal.getsignal(signal.SIGINT)
    try:
        from rpy2 import rinterface

        rinterface.initr()
    except Exception as error:  # rpy2 has many ways to say that R is missing
        cause = str(error).strip().partition("\n")[0]
        raise UserError(f"irace needs R and rpy2 ({cause}); {_HOW_TO_GET}") from error
    finally:
        signal.signal(signal.SIGINT, handler)
    # Under LC_ALL=C, R would turn an accent in a path or a level into text such as <U+00E9>.
    rinterface.evalr('if (!l10n_info()[["UTF-8"]]) Sys.setlocale("LC_CTYPE", "C.UTF-8")')
    check = 'nzchar(system.file(package = "irace")) && packageVersion("irace") >= "4.2"'
    if not rinterface.evalr(check)[0]:
        raise UserError(f"R lacks irace 4.2 or later; {_HOW_TO_GET}")
    return rinterface


def require_irace() -> None:
    if threading.current_thread() is not threading.main_thread():
        raise UserError("R runs only on the main thread; call this there, or use `compare`")
    r_interface()


def call_r(function: str, *arguments: object) -> list[str]:
    """Call an R function, given as `(arguments) body`, that returns text."""
    require_irace()
    reply = list(r_interface().evalr(_GUARDED.format(function))(*arguments))
    if reply[:1] == ["error"]:
        cause = " ".join(reply[1].replace("== irace ==", "").split())
        if "Insufficient budget" in cause or cause.startswith(_OUR_REFUSAL):
            raise UserError(cause.removeprefix(_OUR_REFUSAL))
        raise RunError(f"irace stopped: {cause}")
    return reply


class _Callback:
    """R swallows what a callback raises, Ctrl-C included, so it is kept and raised afterwards."""

    def __init__(self, answer: Callable[[str], str]) -> None:
        self._answer = answer
        self._in_python = False
        self.error: BaseException | None = None

    def __call__(self, line: Any) -> str:
        try:
            try:
                self._in_python = True
                if self.error is None:
                    return self._answer(line[0])
            finally:
                self._in_python = False
        except BaseException as error:
            self.error = error
        return "stopped by Python"

    @contextmanager
    def catching_interrupts(self) -> Iterator[None]:
        def interrupt(*_: object) -> None:
            self.error = KeyboardInterrupt()
            if self._in_python:
                raise self.error

        handler = signal.signal(signal.SIGINT, interrupt)
        try:
            yield
        finally:
            signal.signal(signal.SIGINT, handler)
            if self.error is not None:
                raise self.error from self.error.__cause__


def call_r_serving(function: str, answer: Callable[[str], str], *arguments: object) -> list[str]:
    """As `call_r`. The R function's first argument is `answer`, for it to call with a line."""
    require_irace()
    callback, r = _Callback(answer), r_interface()
    served = r.rternalize(lambda line: r.StrSexpVector([callback(line)]))
    with callback.catching_interrupts():
        return call_r(function, served, *arguments)
