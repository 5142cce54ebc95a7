"""The parameters of the network formation game."""

from functools import cached_property
from typing import TYPE_CHECKING, Annotated

import numpy as np
from gymnasium.spaces import Box, Discrete
from numpy.typing import ArrayLike
from pydantic import Field

from netgames.core.arrays import Bools
from netgames.core.information import STAGE_GAME, Information
from netgames.core.rules import Role, Rules
from netgames.envs.network_formation import rendering
from netgames.envs.network_formation.world import NetworkWorld
from netgames.errors import InputError
from netgames.games import Game

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class NetworkFormation(Rules):
    """Each node buys one-way links, and earns 1 for every other node that it can reach (Shamma).

    An action is a set of links: bit j of node i's action links it to node (i + 1 + j) mod `nodes`.
    A node observes the bits of everyone's last action, its own first.
    """

    reports = ("links", "connected", "wheel")

    nodes: Annotated[int, Field(ge=2, le=16)] = 3
    """Each has 2^(nodes - 1) actions."""

    link_cost: Annotated[float, Field(gt=0, le=1e6)] = 0.5
    """What a node pays for each of its links in each round. The slides' results need it below 1."""

    establishment_cost: Annotated[float, Field(ge=0, le=1e6)] = 0.0
    """What it pays besides for each link that it did not have in the round before."""

    @cached_property
    def roles(self) -> list[Role]:
        others = self.nodes - 1
        worst = min(0.0, others * (1 - self.link_cost - self.establishment_cost))
        rewards = worst, max(0.0, others - self.link_cost)
        return [Role("node", range(self.nodes), Discrete(2**others), self.state_space, rewards)]

    @property
    def state_space(self) -> Box:
        return Box(0, 1, (self.nodes * (self.nodes - 1),), np.float32)

    @property
    def offers(self) -> Information:
        return STAGE_GAME

    @cached_property
    def game(self) -> Game:
        """The stage game once links are established. An action's name lists whom it links to."""
        tables = self.replace(establishment_cost=0).world(1).payoff_tables()[..., 0]
        networks = np.array([self.links([x] * self.nodes) for x in range(tables.shape[1])])
        names = [
            ["+".join(map(str, row.nonzero()[0])) or "none" for row in rows]
            for rows in networks.swapaxes(0, 1)
        ]
        return Game(tables, title="Network formation", player_names=self.agents, action_names=names)

    def links(self, actions: ArrayLike) -> Bools:
        """The network that a joint action builds: entry [i, j] says whether i links to j."""
        chosen, count = np.asarray(actions), self.action_counts[0]
        is_joint = chosen.shape == (self.nodes,) and chosen.dtype.kind in "iu"
        if not (is_joint and chosen.min() >= 0 and chosen.max() < count):
            raise InputError(
                f"A joint action is {self.nodes} integers from 0 to {count - 1}, not {actions!r}."
            )
        node, other = np.indices((self.nodes, self.nodes))
        return np.asarray(
            (chosen.astype(np.int64)[node] >> (other - node - 1) % self.nodes) & 1, bool
        )

    def world(self, runs: int) -> NetworkWorld:
        return NetworkWorld(self, runs)

    def text(self, world: NetworkWorld) -> str:
        return rendering.text(world)

    def draw(self, world: NetworkWorld, figure: "Figure") -> None:
        rendering.draw(world, figure)
