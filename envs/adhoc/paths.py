"""The cheapest paths to a receiver in one run's network.

This is Dijkstra's search with buckets for a heap: no hop is cheaper than a bucket is wide, so the
nodes in one cannot improve on each other. It goes only as far as it is asked to. Its *progress* is
the next bucket, and the number of groups that are busy because they have nodes in any.
"""

from netgames.core.arrays import Array, Floats, Ints
from netgames.core.kernel import inline, kernel
from netgames.core.memory import Memory, record_type
from netgames.envs.adhoc.links import NODE_MASK, WIDTH, find_links, first_of, unsigned

HOP_COST = 1 / 8
"""A hop costs this plus its length squared, so a relay pays on any hop of over half the range."""

# An offer is a cost in fixed point, with the node that makes it in the lowest bits. Among equally
# cheap next hops the first therefore wins, wherever other nodes are.
_UNIT, _NO_OFFER = 2**48, 2**63 - 1  # the longest path there can be costs under 2**15
_HOP = int(HOP_COST * _UNIT)
_BUCKETS = 16  # a power of two that spans the dearest hop

_SEARCH = record_type(  # of one group
    offers=("i8", WIDTH),
    buckets=("i8", _BUCKETS),
    reached="i8",  # the members that have an offer
    open="i8",  # those that may yet get a better one
    is_busy="i8",
    busy="u4",  # at index i, the ith group that is busy
)


def search_workspace(memory: Memory, groups: int) -> Array:
    return memory.scratch(groups, dtype=_SEARCH)


@inline
def start_search(bundles: Array, searches: Array, receiver: int) -> tuple[int, int]:
    for search in searches:
        search.offers[:], search.buckets[:] = _NO_OFFER, 0
        search.reached, search.open, search.is_busy = 0, -1, False
    home = bundles[receiver]
    search, searches[0].busy = searches[home.group], home.group
    search.reached = search.buckets[0] = 1 << home.bit
    search.offers[home.bit], search.is_busy = 0, True
    return 0, 1


@inline
def search_for(
    groups: Array, bundles: Array, searches: Array, source: int, progress: tuple[int, int]
) -> tuple[int, int]:
    """Go on until the path from `source` is known, or there is seen to be none."""
    (bucket, busy), home = progress, bundles[source]
    while busy and searches[home.group].offers[home.bit] >= (bucket + 1) * _HOP:
        turn = 0
        while turn < busy:
            index = searches[unsigned(turn)].busy
            search = searches[index]
            ready = search.buckets[bucket % _BUCKETS] & search.open
            search.buckets[bucket % _BUCKETS], search.open = 0, search.open & ~ready
            while ready:
                busy = _make_offers(groups, bundles, searches, index, first_of(ready), busy)
                ready &= ready - 1
            turn += 1
        bucket, busy = bucket + 1, _drop_the_idle(searches, busy)
    return bucket, busy


@inline
def _make_offers(
    groups: Array, bundles: Array, searches: Array, index: int, bit: int, busy: int
) -> int:
    home = groups[index]
    node, x, y = home.nodes[bit], home.xs[bit], home.ys[bit]
    base, bundle = (searches[index].offers[bit] & ~NODE_MASK) + _HOP + node, bundles[node]
    while True:
        group, search = groups[bundle.group], searches[bundle.group]
        members = bundle.members & search.open
        search.reached |= members
        while members:
            other = first_of(members)
            squared = (group.xs[other] - x) ** 2 + (group.ys[other] - y) ** 2
            offer = base + (int(squared * _UNIT) & ~NODE_MASK)
            search.offers[other] = min(search.offers[other], offer)
            search.buckets[offer // _HOP % _BUCKETS] |= members & -members
            members &= members - 1
        if not search.is_busy:
            search.is_busy, searches[unsigned(busy)].busy, busy = True, bundle.group, busy + 1
        if not bundle.next:
            return busy
        bundle = bundles[bundle.next]


@inline
def _drop_the_idle(searches: Array, busy: int) -> int:
    kept = turn = 0
    while True:
        index = searches[unsigned(kept)].busy = searches[unsigned(turn)].busy
        search = searches[index]
        search.is_busy = search.reached & search.open != 0
        kept, turn = kept + search.is_busy, turn + 1
        if turn == busy:
            return int(kept)


@inline
def next_hop(bundles: Array, searches: Array, node: int) -> int:
    """From a node on a known path. It is `NODE_MASK` from a node that has none."""
    return unsigned(searches[bundles[node].group].offers[bundles[node].bit] & NODE_MASK)


@kernel
def list_hops(
    places: Floats, radius: float, flows: Ints, groups: Array, searches: Array, taken: Ints
) -> None:
    """Set `taken[flow, node]` to the next hop, for the nodes on each flow's path."""
    bundles = find_links(places, radius, groups)
    for flow in range(len(flows)):
        node, receiver = flows[flow, 0], flows[flow, 1]
        search_for(groups, bundles, searches, node, start_search(bundles, searches, receiver))
        while node != receiver and next_hop(bundles, searches, node) != NODE_MASK:
            taken[flow, node] = next_hop(bundles, searches, node)
            node = taken[flow, node]
