"""The optimisers of a benchmark, and their runs in the store."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from irace_bridge.algorithms.loading import restored
from irace_bridge.algorithms.minimizer import Minimizer, Trace
from irace_bridge.algorithms.peers.algorithm import KIND, Outsider, as_trace
from irace_bridge.analysis.results import Results
from irace_bridge.core.candidate import BaseCandidate
from irace_bridge.errors import UserError
from irace_bridge.problems.sets import NONE
from irace_bridge.store.database import Store
from irace_bridge.store.history import saved_ledgers
from irace_bridge.store.ledger import read_rows, read_trace
from irace_bridge.store.schema import canonical

RECORD = "benchmark"


class Contender(NamedTuple):
    label: str
    minimizer: Minimizer
    candidate: BaseCandidate
    typed: str  # as `--optimizers` takes it
    remark: str = ""


@dataclass(frozen=True)
class ContenderRuns:
    contender: Contender
    runs: np.ndarray
    store: Store
    ledger: int

    @classmethod
    def read(cls, store: Store, contender: Contender, count: int) -> ContenderRuns | None:
        """None unless all of them are saved."""
        for ledger in saved_ledgers(store):
            is_own = canonical(ledger.algorithm) == canonical(contender.minimizer.settings)
            if is_own and ledger.key["candidate"] == repr(contender.candidate):
                runs = read_rows(store, ledger.id, 0, count)[1]
                if len(runs) == count and "superseded" not in ledger.key:
                    return cls(contender, runs, store, ledger.id)
        return None

    @property
    def plan(self) -> list[tuple[int, int]]:
        return list(self.runs[["instance", "seed"]].tolist())

    def traces(self) -> Iterator[Trace]:
        """As saved. Our own algorithms save none, since they are quick to run again."""
        for run, (instance, seed) in zip(self.runs, self.plan, strict=True):
            if kept := read_trace(self.store, self.ledger, instance, seed):
                yield as_trace(kept, run)
            else:
                yield self.contender.minimizer.trace(self.contender.candidate, instance, seed)


def note_contenders(store: Store, contenders: Sequence[Contender], count: int) -> None:
    """The latest command says which optimisers a report and an export show."""
    described = [
        {
            "label": each.label,
            "algorithm": each.minimizer.settings,
            "candidate": each.candidate.to_dict(),
            "typed": each.typed,
            "remark": each.remark,
        }
        for each in contenders
    ]
    store.save_record(RECORD, None, {"runs": count, "optimizers": described})


def _minimizer(results: Results, settings: Mapping[str, Any]) -> Minimizer:
    is_outsider = settings["kind"] == KIND
    of_problem = {"kind": "modea", "engine": "compiled", **results.settings["problem"]}
    own = {name: value for name, value in settings.items() if name != "attempt"}
    minimizer = restored(of_problem if is_outsider else own, results.given, NONE)
    assert isinstance(minimizer, Minimizer)
    if is_outsider:
        minimizer = Outsider(minimizer.problems, settings["optimizer"])
    minimizer.settings = settings
    if not is_outsider:
        results.check(minimizer)
    return minimizer


def saved_contenders(results: Results) -> list[ContenderRuns]:
    """Those whose runs are all made."""
    store, minimizers, found = results.executor.require_store(), dict[str, Minimizer](), []
    record = store.record(RECORD) or {"optimizers": []}
    for each in record["optimizers"]:
        if (key := canonical(each["algorithm"])) not in minimizers:
            minimizers[key] = _minimizer(results, each["algorithm"])
        candidate = minimizers[key].candidate(each["candidate"])
        contender = Contender(
            each["label"], minimizers[key], candidate, each["typed"], each["remark"]
        )
        if saved := ContenderRuns.read(store, contender, record["runs"]):
            found.append(saved)
    if not found:
        raise UserError("no optimiser has finished its runs here; the same command resumes them")
    return found
