"""`irace-bridge-worker ERROR_FILE`: what R/batch_runner.R starts, and then talks to in lines."""

import faulthandler
import os
import sys
import traceback
from collections.abc import Iterator
from pathlib import Path

from irace_bridge.errors import RunError, UserError
from irace_bridge.startup import prepare_process
lazy from irace_bridge.stock.server import serve


def _replies(requests: Iterator[str]) -> Iterator[str]:
    try:
        yield from serve(requests)
    except (UserError, RunError) as error:
        yield "irace-bridge: " + " ".join(str(error).split())


def main() -> None:
    if len(sys.argv) != 2 or sys.argv[1].startswith("-"):
        sys.exit("irace starts this program itself; run `irace --scenario FILE`")
    prepare_process()
    channel = os.fdopen(os.dup(1), "w", encoding="utf-8", buffering=1)
    os.dup2(2, 1)  # whatever an objective prints must not be taken for a reply
    requests = os.fdopen(os.dup(0), "rb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # nor may its subprocess wait for our requests
    with Path(sys.argv[1]).open("a", encoding="utf-8") as errors:
        faulthandler.enable(errors)
        try:
            for reply in _replies(map(os.fsdecode, requests)):
                print(reply, file=channel)
        except KeyboardInterrupt:
            errors.write("It was interrupted.")
        except Exception:
            traceback.print_exc(file=errors)
            sys.exit(1)


if __name__ == "__main__":
    main()
