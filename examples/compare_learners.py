"""How close do learners come to the optimum and to equilibrium on the interference channel?"""

import netgames as ng

env = ng.make("interference_channel", links=3, bands=3)
for learner in ("best_response", "fictitious_play", "regret_matching", "juste"):
    result = ng.play(env, learner, rounds=200, runs=5000, seed=0)
    share = result.last_welfare.mean() / result.optimal_welfare.mean()
    print(f"{learner:16} {share:.1%} of the optimum, Nash gap {result.nash_gap.mean():.3f}")
