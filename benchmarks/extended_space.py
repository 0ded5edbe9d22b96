"""The hybrid tuner on the extended space, against the lowest ERT in each row of Table 5.

python benchmarks/extended_space.py [DIR]
"""

import sys

from scipy.stats import gmean

from irace_bridge.comparison.dispatch import carry_out_all
from irace_bridge.formats import loss_text
from irace_bridge.problems.create import make_problem
from irace_bridge.problems.thesis import table5
from irace_bridge.session import Session
from irace_bridge.space.candidate import Candidate
from irace_bridge.space.space import make_space
from irace_bridge.tuning import Tuning

TRIVIAL_WITH_CLIPPING = 5


def main(folder="results/benchmarks"):
    space, ratios = make_space("extended"), []
    tunings = {
        f: Tuning.checked("hybrid", make_problem(f, protocol=2019), space, None, 1)
        for f in table5()
    }
    with Session(progress=True).saving(folder, "", {"command": "benchmark"}) as session:
        carry_out_all(list(tunings.values()), session)
        print(
            "| function | thesis's best | winner | ratio | winner on 6-10 | thesis's best "
            "static on 6-10 |\n" + "|---" * 6 + "|"
        )
        for function, tuning in tunings.items():
            row, winner = table5()[function], tuning.record(session).candidate
            best = min(value for name, value in row.items() if name.endswith("_ert"))
            unseen = make_problem(function, instances="6-10", protocol=2019)
            static = Candidate(int(row["static250_config"]))
            scores = [
                session.verify(*pair).score()
                for pair in ((tuning.problem, winner), (unseen, winner), (unseen, static))
            ]
            if function != TRIVIAL_WITH_CLIPPING:
                ratios.append(
                    (
                        scores[0].ert / best,
                        scores[1].ert / scores[0].ert,
                        scores[1].ert / scores[2].ert,
                    )
                )
            texts = list(map(loss_text, scores))
            print(
                f"| F{function} | {best:,.0f} | {texts[0]} | {scores[0].ert / best:.2f} | "
                f"{texts[1]} | {scores[2].ert:,.0f} |"
            )
    names = ("winner / thesis's best", "on 6-10 / on 1-5", "winner / best static, both on 6-10")
    for name, mean in zip(names, gmean(ratios), strict=True):
        print(f"geometric mean without F5, {name}: {mean:.3f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
