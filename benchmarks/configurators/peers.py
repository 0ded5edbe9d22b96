"""SMAC3 and Optuna's TPE, as their manuals set them up for many instances.

Both start from the default, and make their runs through our evaluator. Each yields its best
settings so far after every run, so that one tuning also answers for the smaller budgets.
"""

import math
import tempfile
import warnings
from pathlib import Path

import numpy as np

from irace_bridge.core.runs import CUT_OFF, new_runs

SLACK = 1.2  # of SMAC3's adaptive capping


class Runner:
    """Neither peer takes an infinite cost, so a failure costs as much as the worst run so far."""

    def __init__(self, evaluator):
        self._evaluator, self.algorithm, self.worst = evaluator, evaluator.algorithm, -math.inf

    def __call__(self, values, instance, seed, cap=math.inf):
        evaluator, algorithm = self._evaluator, self.algorithm
        runs = evaluator.run([algorithm.candidate(values)], new_runs(0, instance, seed, cap))
        if runs["status"][0] == CUT_OFF and runs["cap"][0] < algorithm.run_limit:
            return runs["cap"][0] + evaluator.effort_spent / evaluator.runs_spent  # so it loses
        cost = float(algorithm.measure.penalized(runs)[0])
        if math.isfinite(cost):
            self.worst = max(self.worst, cost)
        return min(cost, self.worst)


def _cap_once(intensifier):
    """SMAC3 works out one cap again for each run of a batch, which more than doubles its time."""
    cap_of, last = intensifier._get_adaptivecapping_budget, [None, None]

    def cap(challenger, on_keys):
        if last[0] is not on_keys:
            last[:] = on_keys, cap_of(challenger, on_keys)
        return last[1]

    intensifier._get_adaptivecapping_budget = cap


def smac(run, space, seed):
    """The facade for algorithm configuration, with adaptive capping for running time."""
    from smac import AlgorithmConfigurationFacade, Scenario
    from smac.runhistory import TrialValue

    places = range(len(run.algorithm.labels))
    capping = {
        "adaptive_capping": True, "adaptive_capping_slackfactor": SLACK, "runtime_cutoff": 1_000,
    }  # fmt: skip
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        scenario = Scenario(
            space,
            output_directory=Path(folder),
            n_trials=100_000,
            instances=[str(place) for place in places],
            instance_features={str(place): [place] for place in places},
            seed=seed,
            **(capping if run.algorithm.measure.caps else {}),
        )
        facade = AlgorithmConfigurationFacade(scenario, None, logging_level=40, overwrite=True)
        _cap_once(facade.intensifier)
        while True:
            trial = facade.ask()
            cap = (trial.additional_info or {}).get("cutoff", math.inf)
            cost = run(dict(trial.config), int(trial.instance), trial.seed, cap)
            facade.tell(trial, TrialValue(cost), save=False)
            yield dict(facade.intensifier.get_incumbent() or space.get_default_configuration())


def _suggested(trial, space):
    """Only the parameters that are active, parents first."""
    values = {}
    for each in space.ranges:
        parents = {name: [values.get(name)] for name in getattr(each.condition, "names", ())}
        if each.condition and not each.condition.holds(parents)[0]:
            continue
        if each.has_levels:
            values[each.name] = trial.suggest_categorical(each.name, each.values)
        else:
            suggest = trial.suggest_int if each.kind == "integer" else trial.suggest_float
            values[each.name] = suggest(each.name, *each.values, log=each.log)
    return values


def tpe(run, space, seed):
    """A trial takes the instances in a random order, until the Wilcoxon pruner ends it."""
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    warnings.simplefilter("ignore")
    algorithm, generator = run.algorithm, np.random.default_rng(seed)
    study = optuna.create_study(
        sampler=optuna.samplers.TPESampler(seed=seed, multivariate=True, group=True),
        pruner=optuna.pruners.WilcoxonPruner(),
    )
    study.enqueue_trial(best := dict(algorithm.default))
    while True:
        trial, costs = study.ask(), []
        values = _suggested(trial, algorithm.space)
        if not algorithm.space.allows(values):
            study.tell(trial, run.worst)
            continue
        for instance in generator.permutation(len(algorithm.labels)).tolist():
            costs.append(run(values, instance, generator.integers(1, 2**31)))
            trial.report(costs[-1], instance)
            yield best
            if trial.should_prune():
                break
        study.tell(trial, np.mean(costs))  # a pruned trial too, as the pruner's manual advises
        best = study.best_params


PEERS = {"smac": smac, "tpe": tpe}
