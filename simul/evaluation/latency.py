"""Latency in source words or seconds: SimulEval's text-to-text metrics and OmniSTEval's YAAL.

An empty output has no latency, and the means leave it out. `al`, `laal`, `dal` and `ap` also serve
as rewards, so they charge it as a wait for the whole source: silence must not look quick.
"""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from itertools import accumulate
from statistics import fmean

from simul.evaluation.instances import Instance, Timing

LATENCY_NAMES = {"al": "AL", "laal": "LAAL", "dal": "DAL", "ap": "AP", "atd": "ATD", "yaal": "YAAL"}
SECONDS_NAMES = {
    "laal_s": "LAAL (s)",
    "laal_s_ca": "LAAL (s, CA)",  # computation-aware
    "yaal_s": "YAAL (s)",
    "yaal_s_ca": "YAAL (s, CA)",
}


def _mean_lag(delays: Sequence[float], pace: float) -> float:
    """How far the words trail an ideal translator, who writes one every `pace` source words."""
    return sum(delays) / len(delays) - pace * (len(delays) - 1) / 2


def al(delays: Sequence[float], source_length: float, reference_length: int) -> float:
    """Average lagging (Ma et al. 2019), up to the first word written with the whole source heard."""
    if not delays:
        return float(source_length)
    early = bisect_left(delays, source_length)
    return _mean_lag(delays[: early + 1], source_length / max(reference_length, 1))


def laal(delays: Sequence[float], source_length: float, reference_length: int) -> float:
    """Length-adaptive AL (Papi et al. 2022), which an over-long output cannot lower."""
    return al(delays, source_length, max(reference_length, len(delays)))


def yaal(
    delays: Sequence[float], source_length: float, reference_length: int, talk_end: float | None = None
) -> float | None:
    """LAAL over only the words written before the source ended (Polák et al. 2025), if there are any.

    In a whole talk the source ends with the talk: that is LongYAAL.
    """
    early = bisect_left(delays, source_length if talk_end is None else talk_end)
    return _mean_lag(delays[:early], source_length / max(reference_length, len(delays))) if early else None


def dal(delays: Sequence[int], source_length: int, reference_length: int) -> float:
    """Differentiable AL (Arivazhagan et al. 2019): a lag, once incurred, is never made up.

    The pace comes from the output's own length, so `reference_length` plays no part.
    """
    if not delays:
        return float(source_length)
    pace = source_length / len(delays)
    lags = (delay - position * pace for position, delay in enumerate(delays))
    return sum(accumulate(lags, max)) / len(delays)


def ap(delays: Sequence[int], source_length: int, reference_length: int) -> float:
    """Average proportion (Cho and Esipova 2016). As in SimulEval, an over-long output can exceed 1."""
    if not delays or not source_length:
        return 1.0
    return sum(delays) / (source_length * max(reference_length, 1))


def atd(delays: Sequence[int]) -> float:
    """Average token delay (Kano et al. 2023) of a non-empty output; each word takes one unit of time."""
    total = clock = heard = surplus = 0
    for written, delay in enumerate(delays):
        if delay > heard:
            # Output that has outrun the source shifts which source word each later word answers to.
            surplus = max(0, written - heard)
            heard = delay
        clock = max(clock, delay) + 1
        total += clock - min(written + 1 - surplus, heard)
    return total / len(delays)


def latencies(instance: Instance) -> dict[str, float | None]:
    """Each metric for one sentence; None where it is undefined."""
    if not instance.delays or not instance.source_length:
        return dict.fromkeys(LATENCY_NAMES)
    sentence = instance.delays, instance.source_length, instance.reference_length
    return {
        "al": al(*sentence),
        "laal": laal(*sentence),
        "dal": dal(*sentence),
        "ap": ap(*sentence),
        "atd": atd(instance.delays),
        "yaal": yaal(*sentence, instance.talk_end),
    }


def latencies_in_seconds(timing: Timing, reference_length: int) -> dict[str, float | None]:
    """StreamLAAL and LongYAAL for one sentence of timed speech, without and with computation."""
    if not timing.delays or timing.duration <= 0:
        return dict.fromkeys(SECONDS_NAMES)
    sentence = timing.duration, reference_length
    return {
        "laal_s": laal(timing.delays, *sentence),
        "laal_s_ca": laal(timing.elapsed, *sentence),
        "yaal_s": yaal(timing.delays, *sentence, timing.talk_end),
        "yaal_s_ca": yaal(timing.elapsed, *sentence, timing.talk_end),
    }


def mean_latencies(instances: Iterable[Instance]) -> dict[str, float | None]:
    """Each metric's mean over the sentences for which it is defined; None if there are none."""
    sentences = [latencies(instance) for instance in instances]
    defined = {
        metric: [value for sentence in sentences if (value := sentence[metric]) is not None] for metric in LATENCY_NAMES
    }
    return {metric: fmean(values) if values else None for metric, values in defined.items()}
