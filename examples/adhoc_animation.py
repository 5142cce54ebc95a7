"""Film a network connecting itself: the animation in the README."""

import netgames as ng
from netgames.engine.video import film

env = ng.make(
    "adhoc_connectivity", static_nodes=100, mobile_nodes=20, radio_range=0.85, actions="velocity"
)
film(env, "plug_and_explore", "adhoc_connectivity.gif", rounds=100, seed=0)
