"""What the ad-hoc environments and their agents agree on: actions and the layout of observations.

Lengths are in radio ranges, and every feature lies in [-1, 1].
"""

from typing import NamedTuple

import numpy as np

# The kinds of action that movers can have.
COMPASS, VELOCITY, MACRO = range(3)

HEADINGS = np.array([(0.0, 0.0), (0.0, 1.0), (0.0, -1.0), (1.0, 0.0), (-1.0, 0.0)])
"""The compass actions: stay, north, south, east and west."""

MACROS = ("stay", "explore", "plug", "maintain", "leave", "bridge")
STAY, EXPLORE, PLUG, MAINTAIN, LEAVE, BRIDGE = range(len(MACROS))

# A mover's observation begins with itself,
X, Y, MOVED_X, MOVED_Y, CROWD, NEEDED, CARRIES, MIDWAY_X, MIDWAY_Y, OWN_FEATURES = range(10)
# goes on with a slot for each neighbour,
HEARD, DX, DY, MOBILE, COMPONENT, ANCHOR, MEAN_HOP, HOP_X, HOP_Y, SLOT_FEATURES = range(10)
# then has any shared statistics, and with macro actions ends on what the node has in mind.
SHARED_FEATURES = 4
POSTED, GAP_SHARE, GAP_NEARNESS, MIND_FEATURES = -3, -2, -1, 3

# A router's actions. Sending through a port on a channel is SEND + port × channels + channel.
WAIT, DISCARD, SEND = range(3)

# A router's observation begins with itself and its first packet,
HOLDS, BACKLOG, FAILED, IS_OWN, AGE, ADDRESS, TO_X, TO_Y, ROUTER_FEATURES = range(9)
# goes on with each port, and ends on whether each channel was busy.
LINKED, PORT_X, PORT_Y, IS_RECEIVER, PORT_BACKLOG, PORT_FEATURES = range(6)

# The rows of the signal `reply`.
REPLY_FROM, REPLY_PORT, REPLY_FOR, REPLY_TIME, REPLY_ROWS = range(5)

NOBODY = -1
"""In place of a node: at a free port, or as the receiver when a queue is empty."""


class Chart(NamedTuple):
    """The constants of a network that every node knows. The signal `chart` holds one record."""

    movement: int
    speed: float
    radius: float
    slots: int
    static_nodes: int
    roaming_nodes: int = 0
    ports: int = 0
    routers: int = 0
    """They take the first seats, and the movers the rest."""
