"""LP-MERT: the best corpus score over all weights at once, or an approximation where that would take too long."""

import logging
from collections.abc import Iterator, Sequence

import numpy as np

from simul.errors import SimulError
from simul.tuning.combinations import Search
from simul.tuning.mert import mert
from simul.tuning.regions import Region, most_combinations
from simul.tuning.settings import Settings
from simul.tuning.table import Table

# What either half of the lists may come to in an exact search, which then solves a few thousand linear programs.
MAX_HYPOTHESES, MAX_COMBINATIONS, MAX_CHOICES = 1000, 1500, 12_000
BEAM = 50
BEAM_COSINE = 0.5
BEAM_ROUNDS = 4  # each is centred on the last one's weights

log = logging.getLogger(__name__)


def lp_mert(table: Table, start: np.ndarray, settings: Settings) -> Iterator[np.ndarray]:
    """MERT goes first. Its score spares the search all that is no better, and its weights centre the approximations."""
    beam = settings.beam
    if not settings.cosine:
        beam = beam or _beam_if_needed(table.sizes.tolist(), len(start), settings)
    climbed = list(mert(table, start, settings))
    yield from climbed
    best = max(climbed, key=lambda weights: table.score(table.choose(weights)))
    region = Region.around(best, settings.cosine) if settings.cosine else Region.everywhere(len(start))
    beam = beam or _beam_if_needed([len(rows) for rows in region.rivals(table)], len(start), settings)
    rng = np.random.default_rng(settings.seed)
    for _ in range(BEAM_ROUNDS if beam and not settings.cosine else 1):
        if beam:
            region = _narrowed(Region.around(best, settings.cosine or BEAM_COSINE), table, beam)
        if (better := Search(table, region, beam, rng).better_than(table.score(table.choose(best)))) is None:
            return
        yield (best := better)


def _beam_if_needed(sizes: Sequence[int], features: int, settings: Settings) -> int | None:
    sizes = [size for size in sizes if size > 1]
    middle = len(sizes) // 2
    if _is_small(sizes[:middle], features) and _is_small(sizes[middle:], features):
        return None
    cause = f"an exact search would be too large ({len(sizes)} lists, {sum(sizes)} hypotheses, {features} features)"
    if settings.exact:
        raise SimulError(f"{cause}; use a beam, a cosine near 1, or fewer lists")
    log.warning("%s; approximating with a beam of %d", cause, BEAM)
    return BEAM


def _is_small(sizes: Sequence[int], features: int) -> bool:
    if sum(sizes) > MAX_HYPOTHESES:
        return False
    combinations = most_combinations(sizes, features)
    return combinations <= MAX_COMBINATIONS and combinations * len(sizes) <= MAX_CHOICES


def _narrowed(region: Region, table: Table, beam: int) -> Region:
    """Shrunk until about `beam` rows rival the centre's choices, since the beam would drop the others anyway."""
    distances = np.sort(region.distances(table))
    reach = distances[min(len(table.sizes) + beam, len(distances) - 1)]
    return region._replace(axes=region.axes * min(reach, 1))
