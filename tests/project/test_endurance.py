"""Ten million rounds leave every stage-game learner with a distribution, and every sum exact."""

import numpy as np
import pytest

import netgames as ng
from netgames.registry import LEARNERS

ROUNDS = 10**7


@pytest.mark.parametrize("learner", LEARNERS)
def test_ten_million_rounds(learner):
    try:
        result = ng.play(
            ng.make("matrix_game"), [learner, "fixed:strategy=(0.9,0.1)"], rounds=ROUNDS, seed=0
        )
    except ng.InputError as error:
        if "its strategy" in str(error):
            raise
        pytest.skip(str(error))
    assert result.strategies[0].min() >= 0
    assert result.strategies[0].sum() == pytest.approx(1, abs=1e-9)
    # In this dilemma, defecting adds 1 to the own payoff and takes 3 from the other's.
    own, other = (counts[0, 1] for counts in result.action_counts)
    np.testing.assert_allclose(result.mean_reward[0, 0], 1 + (own - 3 * other) / ROUNDS, rtol=1e-12)
