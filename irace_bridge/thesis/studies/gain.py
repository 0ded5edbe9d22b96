"""What tuning the learning rates brings: section 4.7, figures 17 to 19."""

import numpy as np
import pandas as pd

from irace_bridge.algorithms.modea.candidate import Candidate
from irace_bridge.core.formats import cost_text, percent
from irace_bridge.core.gains import share_saved
from irace_bridge.core.measures import prediction_error
from irace_bridge.thesis.studies.stages import Findings, Stages


def study(stages: Stages) -> Findings:
    erts = stages.erts
    gains = pd.DataFrame(
        {
            "config": erts["config"],
            "verified_gain": share_saved(erts["tuned_verified"], erts["default_verified"]),
            "prediction_error": map(
                prediction_error, erts["tuned_estimated"], erts["tuned_verified"], strict=True
            ),
            "relative_deviation": [
                np.std(times := each.tuned_runs["effort"]) / times.mean() for each in stages.tuned
            ],
        }
    )
    static = stages.tuned[erts["default_verified"].argmin()]
    picks = {
        "best with default rates": Candidate(static.config),
        "that one tuned": static.candidate,
        "best tuned": stages.tuned[erts["tuned_verified"].argmin()].candidate,
    }
    unseen = stages.verifier.on_other_seeds()
    scores = {name: unseen.tally(pick).score() for name, pick in picks.items()}
    best = pd.DataFrame(
        {
            "pick": name,
            **picks[name].to_dict(),
            "ert": score.ert,
            "ert_low": score.cost_interval[0],
            "ert_high": score.cost_interval[1],
        }
        for name, score in scores.items()
    )
    best["gain"] = share_saved(best["ert"], best["ert"][0])
    low, middle, high = gains["verified_gain"].quantile([0, 0.5, 1], "nearest")
    statements = [
        f"Tuning gains a median of {percent(middle)} over {len(gains)} configurations, from "
        f"{percent(low)} to {percent(high)}.",
        "ERT on seeds that played no part in the choice: "
        + "; ".join(f"{name} {cost_text(score)}" for name, score in scores.items())
        + ".",
        f"The mean prediction error is {percent(gains['prediction_error'].mean())}.",
    ]
    return Findings(statements, {"best": best, "gains": gains})
