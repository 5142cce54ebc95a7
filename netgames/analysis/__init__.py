"""What learning must do, where simulation shows what it did.

Pictures are in `netgames.analysis.plot`, which loads Matplotlib.
"""

from netgames.analysis.assembly import Assemblies, SelfAssembly
from netgames.analysis.chain import Bounds, Chain, Outcome
from netgames.analysis.conventions import adaptive_play_chain, logit_chain
from netgames.analysis.dynamics import Dynamics, RestPoint
from netgames.analysis.export import export_chain
from netgames.analysis.foresight import foresight_bounds, foresight_dominant, stabilising_gains
from netgames.analysis.language import language_chain
from netgames.analysis.stability import PerturbedChain
from netgames.analysis.trajectory import Trajectory, learner_path
from netgames.analysis.verification import verify

__all__ = [
    "Assemblies",
    "Bounds",
    "Chain",
    "Dynamics",
    "Outcome",
    "PerturbedChain",
    "RestPoint",
    "SelfAssembly",
    "Trajectory",
    "adaptive_play_chain",
    "export_chain",
    "foresight_bounds",
    "foresight_dominant",
    "language_chain",
    "learner_path",
    "logit_chain",
    "stabilising_gains",
    "verify",
]
