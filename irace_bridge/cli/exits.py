"""How a program ends: one line for what the user can mend, a traceback only for the rest."""

import errno
import sys
from typing import NoReturn

import typer

from irace_bridge.errors import RunError, UserError
from irace_bridge.notices import say
from irace_bridge.startup import prepare_process

_CANNOT_WRITE = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EACCES)


def new_app(text: str) -> typer.Typer:
    return typer.Typer(
        help=text,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )


def _fail(message: str, status: int) -> NoReturn:
    print("error:", message.strip() if status == 1 else " ".join(message.split()), file=sys.stderr)
    sys.exit(status)


def run_app(app: typer.Typer, arguments: list[str] | None = None) -> NoReturn:
    prepare_process()
    try:
        status = app(arguments, standalone_mode=False)
    except UserError as error:
        _fail(str(error), 2)
    except typer.TyperException as error:
        _fail(f"{error.format_message().rstrip('.')}; see --help", 2)
    except RunError as error:
        _fail("\n".join([str(error), *getattr(error, "__notes__", ())]), 1)
    except OSError as error:
        if error.errno not in _CANNOT_WRITE:
            raise
        _fail(f"{error}; saved runs are kept, so mend that and run again", 1)
    if status == 130:
        say(
            "Stopped. The same command resumes from the runs saved; "
            "add --resume if they are noisy or timed."
        )
    sys.exit(status)
