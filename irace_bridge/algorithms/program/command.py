"""The arguments that stock irace's shell would give a runner, made without a shell."""

import os
import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any, NamedTuple

from irace_bridge.errors import UserError

# While a line is split into words, private-use characters stand in for those that are literal.
_SPECIAL = " \t\r\n'\"\\"
_STAND_INS = "".join(chr(0x10FF00 + ord(each)) for each in _SPECIAL)
_HIDE, _SHOW = str.maketrans(_SPECIAL, _STAND_INS), str.maketrans(_STAND_INS, _SPECIAL)
_HIDE_QUOTES = {code: hidden for code, hidden in _HIDE.items() if not chr(code).isspace()}

_QUOTED = re.compile(r"""\\.|'[^']*'|"(?:\\[^$`]|[^"\\$`])*\"""")
_SHELL_SYNTAX = re.compile(r"[|&;<>()$`*?\n]|(?<!\S)[~#]")


class Instance(NamedTuple):
    id: str
    path: str  # the start of its label that names a file or a folder
    rest: str

    @classmethod
    def of(cls, id: str, label: str, exec_dir: Path) -> Instance:
        ends = [match.start() for match in re.finditer(r"[\s/]|$", label)]
        # Unlike Path.exists, this takes a line of arguments that is too long to be a name.
        found = (end for end in reversed(ends) if os.access(exec_dir / label[:end], os.F_OK))
        end = next(found, 0)
        return cls(id, label[:end], label[end:])

    @property
    def text(self) -> str:
        return self.path.translate(_HIDE) + self.rest

    def words(self) -> list[str]:
        try:
            return _split(self.text)
        except ValueError:
            return _split(self.text.translate(_HIDE_QUOTES))


@dataclass(frozen=True)
class Command:
    runner: str
    launcher: str  # or empty
    template: str  # irace's targetCmdline
    switches: Mapping[str, str]  # by parameter, in their order on the command line

    def __post_init__(self) -> None:
        unquoted = _QUOTED.sub("_", self.template)
        if found := _SHELL_SYNTAX.search(unquoted) or re.search("['\"]", unquoted):
            raise UserError(
                f"shell syntax in targetCmdline is not supported ({found[0]!r} in "
                f"{self.template!r}): runs start without a shell; move it into the target runner"
            )

    def argv(
        self, values: Mapping[str, Any], id: int, instance: Instance, seed: int, bound: str
    ) -> list[str]:
        arguments = " ".join(
            switch + r_text(values[name])
            for name, switch in self.switches.items()
            if name in values
        )
        fields = {  # in the order in which irace fills them in
            "configurationID": str(id),
            "instanceID": instance.id,
            "seed": str(seed),
            "instance": instance.text,
            "bound": bound,
            "targetRunner": f"'{self.runner.translate(_HIDE)}'",
            "targetRunnerArgs": arguments,
        }
        try:
            words = self._words(fields)
        except ValueError:  # a quote that nothing closes, as in "it's", is part of its value
            for name in ("instanceID", "instance", "targetRunnerArgs"):
                fields[name] = fields[name].translate(_HIDE_QUOTES)
            words = self._words(fields)
        return [self.launcher or self.runner, *words]

    def _words(self, fields: Mapping[str, str]) -> list[str]:
        line = self.template
        for name, text in fields.items():
            line = line.replace(f"{{{name}}}", text)
        return _split(line)


def _split(line: str) -> list[str]:
    return [word.translate(_SHOW) for word in shlex.split(line)]


def r_text(value: object) -> str:
    """As R's `format(value, digits = 15, scientific = FALSE)`."""
    if not isinstance(value, float):
        return str(value)
    if abs(value) >= 1e15:
        return f"{value:.0f}"
    return f"{Decimal(f'{value:.15g}'):f}" if value else "0"
