"""Predicting ERT from the modules with a random forest: section 4.5, figures 13 to 15."""

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestRegressor

from irace_bridge.algorithms.modea.configurations import digits_of
from irace_bridge.core.formats import percent
from irace_bridge.core.measures import prediction_error
from irace_bridge.thesis.studies.stages import Findings, Stages

_SPLITS, _TREES = 10, 30
_TRAINING_SIZES = (3, 5, 10, 20, 50, 100, 300, 1_000, 3_000)


def _errors(predicted: np.ndarray, actual: np.ndarray) -> float:
    return float(np.mean(list(map(prediction_error, predicted, actual, strict=True))))


def _learning_curve(
    name: str, configs: np.ndarray, erts: np.ndarray, seed: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The baseline guesses the ERT of a random training configuration."""
    generator, digits = np.random.default_rng(seed), np.array([digits_of(each) for each in configs])
    rows, last = [], {}
    for size in (each for each in _TRAINING_SIZES if each <= 0.7 * len(configs)):
        for _ in range(_SPLITS):
            train, test = np.split(generator.permutation(len(configs))[: size + 300], [size])
            forest = RandomForestRegressor(_TREES, random_state=seed).fit(
                digits[train], np.log(erts[train])
            )
            predicted, guessed = (
                np.exp(forest.predict(digits[test])),
                generator.choice(erts[train], len(test)),
            )
            rows.append(
                {
                    "training_size": size,
                    "forest": _errors(predicted, erts[test]),
                    "baseline": _errors(guessed, erts[test]),
                }
            )
            last = {"config": configs[test], "predicted_ert": predicted, "ert": erts[test]}
    curve = pd.DataFrame(rows).groupby("training_size", as_index=False).mean()
    return curve.assign(set=name), pd.DataFrame(last).assign(set=name)


def study(stages: Stages) -> Findings:
    configs, runs = stages.enumeration
    listed = np.array([each.config for each in stages.tuned])
    sets = {
        "all configurations": (configs, stages.measure.for_a_model(runs)),
        "shortlist, default rates": (
            listed,
            stages.measure.for_a_model(np.array([each.default_runs for each in stages.tuned])),
        ),
        "shortlist, tuned rates": (
            listed,
            stages.measure.for_a_model(np.array([each.tuned_runs for each in stages.tuned])),
        ),
    }
    curves, predictions = zip(
        *(_learning_curve(name, *data, stages.seed) for name, data in sets.items()),
        strict=True,
    )
    statements = [
        f"On {row['set']}, a forest trained on {row['training_size']:,} is off by "
        f"{percent(row['forest'])}, and a random guess by {percent(row['baseline'])}."
        for curve in curves
        for _, row in curve[
            (curve["training_size"] == 100) | (curve.index == curve.index[-1])
        ].iterrows()
    ]
    return Findings(
        statements, {"errors": pd.concat(curves), "predictions": pd.concat(predictions)}
    )
