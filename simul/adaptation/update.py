"""`simul update`: a new pack that remembers corrections, with no training."""

from collections.abc import Sequence
from pathlib import Path

import msgspec

from simul.decoding.context import Context
from simul.decoding.engine import Engine
from simul.decoding.memorising import check_correction, replay
from simul.decoding.tables import cached_memories
from simul.errors import SimulError
from simul.guidance.choice import Moment
from simul.guidance.corrections import Batch, Corrections, Grouping, Pair, read_corrections
from simul.guidance.recall import Vote, mixed, poll
from simul.guidance.table import Table, gist
from simul.model.card import card
from simul.model.hub import pinned
from simul.model.pack import CARD, CORRECTIONS, write_pack

HELD_BACK = 100, 200  # corrections to tune on: the fewest that beat the defaults, and the most that are used
WEIGHTS = (0.0, 0.15, 0.3, 0.45, 0.6, 0.75, 0.9)

type Case = tuple[dict[str, Vote], Moment, int]  # each table's vote, and the token that was right


def update(
    engine: Engine, pairs: Sequence[Pair], out: Path, grouping: Grouping, in_domain: bool = True, command: str = ""
) -> Corrections:
    pack = engine.model.pack
    if out.resolve() in {Path(pack.name).resolve(), *(path.parent.resolve() for path in pack.parts.values())}:
        raise SimulError(f"{out} is the pack being updated; choose another folder, so that it stays as it is")
    batch = Batch(_corrected(pairs), in_domain)
    earlier = read_corrections(pack.parts[CORRECTIONS]).batches if CORRECTIONS in pack.parts else []
    corrections = Corrections(grouping, [*earlier, batch])
    corrections = msgspec.structs.replace(corrections, weights=_tuned(engine.context, corrections))
    weights = ", ".join(f"{name} {corrections.weight(name):g}" for name in corrections.tables())
    summary = f"{len(batch.pairs):,} corrections. The tables' weights: {weights}."
    parts = {CORRECTIONS: corrections.to_bytes(), CARD: card(pack, "Corrections", command, summary)}
    write_pack(out, pinned(pack.manifest), {**pack.parts, **parts})
    return corrections


def _corrected(pairs: Sequence[Pair]) -> list[Pair]:
    """A line whose translation is blank has not been corrected."""
    for line, pair in enumerate(pairs, 1):
        try:
            if pair[1]:
                check_correction(*pair)
        except SimulError as error:
            raise SimulError(f"line {line}: {error}") from None
    if not (corrected := [pair for pair in pairs if pair[1]]):
        raise SimulError("the reference holds no corrections")
    return corrected


def _tuned(context: Context, corrections: Corrections) -> dict[str, float]:
    """The weights that get most tokens right on the latest corrections in the domain, without knowing those."""
    memories = [cached_memories(context, batch.pairs) for batch in corrections.batches]
    own = [pair for batch in corrections.batches if batch.in_domain for pair in batch.pairs]
    if (count := min(len(own) // 4, HELD_BACK[1])) < HELD_BACK[0]:
        return {}
    replayed = [(gist(item.sentence.words), item.tokens, item.moments) for item in replay(context, own[-count:])]
    held_back = {source for source, _, _ in replayed}
    tables = {
        name: Table(memory for number in numbers for memory in memories[number] if memory.source not in held_back)
        for name, numbers in corrections.tables().items()
    }
    cases = [
        ({name: vote for name, table in tables.items() if (vote := poll(table, moment))}, moment, token)
        for _, tokens, moments in replayed
        for moment, token in zip(moments, tokens, strict=True)
    ]
    weights = {name: corrections.weight(name) for name in tables}
    for name in reversed(tables):
        nearest_first = sorted(WEIGHTS, key=lambda weight: abs(weight - weights[name]))
        weights[name] = max(nearest_first, key=lambda weight: _right(cases, weights | {name: weight}))
    return weights


def _right(cases: Sequence[Case], weights: dict[str, float]) -> int:
    return sum(
        mixed([(weights[name], vote) for name, vote in votes.items()], moment.best, moment)[0] == token
        for votes, moment, token in cases
        if votes
    )
