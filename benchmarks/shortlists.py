"""BLEU and speed against the size of the shortlist.

python -m benchmarks.shortlists DATA WORK quality|speed
"""

from argparse import ArgumentParser
from itertools import batched
from pathlib import Path

from benchmarks.report import Row, Table
from benchmarks.scoring import scored
from benchmarks.stream import through_python
from benchmarks.timing import interleaved, ratio
from recipes.packs import german_shortlist
from simul.api import Translator, load
from simul.files import read_aligned, read_lines
from simul.model.pack import SHORTLIST, resolve, write_pack

SIZES = (2048, 4096)
DOMAINS = {"talks": ("ted2010", 2), "news": ("news2013", 8)}  # and the stride through their lines


def translators(data: Path, work: Path) -> dict[str, Translator]:
    pack = resolve()
    others = {name: path for name, path in pack.parts.items() if name != SHORTLIST}
    for size in SIZES:
        if not (work / str(size)).exists():
            shortlist = german_shortlist(data, size=size)
            write_pack(work / str(size), pack.manifest, {**others, SHORTLIST: shortlist.to_bytes()})
    write_pack(work / "all", pack.manifest, others)
    return {str(size): load(model=work / str(size)) for size in SIZES} | {
        "built in": load(),
        "all": load(model=work / "all"),
    }


def quality(systems: dict[str, Translator], data: Path) -> list[Row]:
    rows: list[Row] = [{"tokens": name} for name in systems]
    for domain, (name, stride) in DOMAINS.items():
        sources, references = read_aligned(data / "dev" / f"{name}.en", data / "dev" / f"{name}.de")
        for row, translator in zip(rows, systems.values(), strict=True):
            row[f"BLEU, {domain}"] = scored(translator, sources[::stride], references[::stride])[0]["BLEU"]
    return rows


def speed(systems: dict[str, Translator], data: Path) -> list[Row]:
    samples = batched(read_lines(data / "dev" / "ted2010.en")[::30], 3, strict=False)
    laps = interleaved({name: through_python(translator) for name, translator in systems.items()}, samples)
    seconds = {name: [lap.seconds for lap in own] for name, own in laps.items()}
    return [
        {"tokens": name, "time, as a share of all": ratio(own, seconds["all"]).wall} for name, own in seconds.items()
    ]


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds train/open and dev")
    parser.add_argument("work", type=Path, help="a folder for the packs")
    parser.add_argument("measure", choices=["quality", "speed"])
    options = parser.parse_args()
    measure = quality if options.measure == "quality" else speed
    print(Table("Shortlists", measure(translators(options.data, options.work), options.data)))
