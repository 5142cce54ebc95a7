"""A learner in plain NumPy. From this folder, enter it in the standard suite with

netgames benchmark quick --learners own_learner:EpsilonGreedy
"""

import numpy as np

import netgames as ng


class EpsilonGreedy(ng.Learner):
    needs = ng.Information.OWN_PAYOFF
    epsilon: float = 0.05

    def bind(self, seat):
        # Arrays are (actions, lanes), with one independent learner in each lane.
        means = seat.state(seat.actions, initial=seat.low + seat.span)
        visits, strategy = seat.state(seat.actions), seat.scratch(seat.actions)
        reward, played, lanes = seat.reward, seat.action, np.arange(seat.lanes)

        def decide():
            best = means == means.max(axis=0)
            strategy[:] = (1 - self.epsilon) * best / best.sum(axis=0) + self.epsilon / seat.actions

        def update():
            visits[played, lanes] += 1
            means[played, lanes] += (reward - means[played, lanes]) / visits[played, lanes]

        return ng.Rule(strategy, decide=[decide], update=[update])
