"""A tuner's pick against the default."""

from dataclasses import dataclass
from typing import NamedTuple

from irace_bridge.core.algorithm import BaseAlgorithm
from irace_bridge.core.candidate import BaseCandidate
from irace_bridge.core.formats import cost_text, gain_text
from irace_bridge.core.gains import BETTER, WORSE, Gain, paired_gain
from irace_bridge.core.tally import Score
from irace_bridge.execution.executor import Executor
from irace_bridge.execution.verification import BUDGET_SHARE, Verifier, runs_within, whole_rounds

# With fewer held-out instances, a verdict is about those alone, and not about others like them.
LEAST_SAMPLE = 10


class GroupResult(NamedTuple):
    name: str
    pick: Score
    default: Score
    gain: Gain


@dataclass(frozen=True)
class Judgement:
    verified: Score
    default: Score
    held_out: Score | None
    held_out_default: Score | None
    gain: Gain
    covers: str  # what the gain and its verdict rest on, in words
    by_group: list[GroupResult]  # on those same instances, if there are several functions

    @property
    def title(self) -> str:
        """What the pick has earned to be called."""
        return "winner" if self.gain.verdict == BETTER else "tuner's pick"

    def rows(self, default_name: str) -> list[dict[str, str]]:
        """`by_group` as text."""
        return [
            {
                "function": each.name,
                self.title: cost_text(each.pick),
                default_name: cost_text(each.default),
                "gain": gain_text(each.gain),
                "verdict": each.gain.verdict,
            }
            for each in self.by_group
        ]

    @property
    def sentence(self) -> str:
        verdict, basis = self.gain.verdict, f"on {self.covers}"
        if self.gain.by_failures:
            pick, default = self.held_out or self.verified, self.held_out_default or self.default
            return (
                f"Verdict: {verdict}, {basis}. Failed runs decide it, which the gain leaves out: "
                f"{pick.failures} of the pick's {pick.runs:,}, and {default.failures} of the "
                f"default's.{' Keep the default.' * (verdict == WORSE)}"
            )
        if verdict == BETTER:
            lost = [each.name for each in self.by_group if each.gain.verdict == WORSE]
            but = f" It is worse on {', '.join(lost)}." * bool(lost)
            return f"Verdict: better than the default, {basis}.{but}"
        if verdict == WORSE:
            return f"Verdict: worse than the default, {basis}. Keep the default."
        if (
            not self.verified.successes + self.default.successes
            and self.gain.kind == "share"
            and self.verified.ert
        ):
            return f"Verdict: unclear, since neither it nor the default ever succeeded, {basis}."
        return (
            f"Verdict: unclear. It is neither clearly better nor worse than the default, {basis}."
        )


@dataclass(frozen=True)
class Judge:
    fresh: Verifier  # on the tuning's instances
    held_out: Verifier | None
    allowed: int | None = (
        None  # the runs set for it, and so for an ablation; None if runs are cheap
    )

    @classmethod
    def planned(
        cls,
        executor: Executor,
        algorithm: BaseAlgorithm,
        seed: int,
        tuning_runs: float,
        verification: int | None,
    ) -> Judge:
        """`verification` is the runs to spend on the pick and the default together."""
        parts = [each for each in (algorithm, algorithm.held_out) if each]
        allowed = verification or int(BUDGET_SHARE * tuning_runs)
        usual = verification is None and algorithm.runs_are_cheap
        fresh, *held_out = (
            Verifier(
                executor,
                each,
                seed,
                whole_rounds(each) if usual else runs_within(each, allowed / (2 * len(parts))),
            )
            for each in parts
        )
        return cls(fresh, held_out[0] if held_out else None, None if usual else allowed)

    @property
    def decisive(self) -> Verifier:
        return self.held_out or self.fresh

    @property
    def between_tuners(self) -> Verifier:
        """The thesis's tables are on the tuning's own instances."""
        return self.decisive if self.fresh.algorithm.chose_held_out else self.fresh

    @property
    def runs(self) -> int:
        return 2 * (self.fresh.count + (self.held_out.count if self.held_out else 0))

    def judge(self, pick: BaseCandidate) -> Judgement:
        candidates = pick, self.fresh.algorithm.default
        tallies = [
            [verifier.tally(each) for each in candidates]
            for verifier in (self.fresh, self.held_out)
            if verifier
        ]
        (new, old), algorithm = tallies[-1], self.decisive.algorithm
        covered, total = int(new.covered.sum()), len(algorithm.labels)
        as_sample = bool(self.held_out) and covered >= LEAST_SAMPLE * max(
            1, len(algorithm.group_names)
        )
        verified, default = (tally.score() for tally in tallies[0])
        held_out = [tally.score(as_sample) for pair in tallies[1:] for tally in pair]
        which = f"{covered:,} of the {total:,}" if covered < total else f"the {total:,}"
        covers = f"{which} {'held-out' if held_out else 'tuning'} instance{'s' * (total > 1)}"
        return Judgement(
            verified,
            default,
            held_out[0] if held_out else None,
            held_out[1] if held_out else None,
            paired_gain(new, old, as_sample=as_sample),
            covers + (", taken as a sample of others" if as_sample else ", with fresh seeds"),
            [
                GroupResult(
                    name,
                    ours.score(as_sample),
                    theirs.score(as_sample),
                    paired_gain(ours, theirs, as_sample=as_sample),
                )
                for group, name in enumerate(algorithm.group_names if new.measure.groups else ())
                if (ours := new.part(group)).runs and (theirs := old.part(group)).runs
            ],
        )
