"""The `simul` commands that train the built-in packs, and those behind the manual's comparisons.

They run in the folder that `recipes.text` has filled. Each writes the pack that it is named after.
"""

from simul.model.critics import CRITICS as CRITIC_KINDS

SMALL, BASE, FLAN = "google-t5/t5-small", "google-t5/t5-base", "google/flan-t5-base"


def _train(pair: str, options: str) -> str:
    source, target, *_ = pair.split("-")
    dev = f"dev-{target if source == 'en' else source}"
    return f"train --source sample.{source} --dev-source {dev}.{source} --dev-reference {dev}.{target} {options}"


POLICIES = {
    "trained-en-de": _train("en-de", "--model base-en-de --warm-start 6144 --iterations 0 --dev-lines 64"),
    "en-de": _train("en-de", "--model trained-en-de --warm-start 0 --iterations 0 --dev-lines 500"),
    "en-fr": _train("en-fr", "--model base-en-fr --warm-start 2048 --iterations 0"),
    "en-ro": _train("en-ro", "--model base-en-ro --warm-start 1024 --iterations 0"),
    "en-de-base": _train("en-de", "--model base-en-de-base --warm-start 1024 --iterations 0 --dev-lines 48"),
}
PORTABLE = _train("en-de", "--model base-en-de --features portable --warm-start 2048 --iterations 0")

# The rest is sized for a GPU.
_ADAPT = "adapt --steps 1000000"  # the minutes end each run, unless it names fewer steps
_SMALL = f"{_ADAPT} --model {SMALL} --batch-words 4000"
_DISTILLED = f"--teacher {BASE} --targets sequence --word-level 0.5"
_LARGE = f"{_ADAPT} --batch-words 2500 --learning-rate 0.002"
ADAPTERS = {
    "en-de": f"{_SMALL} {_DISTILLED} --source all.en --rank 80 --learning-rate 0.003 --minutes 7",
    "en-de-base": f"{_LARGE} {_DISTILLED} --model {BASE} --source all.en --rank 12 --minutes 6",
    "en-fr": f"{_SMALL} {_DISTILLED} --pair en-fr --source half.en --learning-rate 0.002 --minutes 4",
    "en-ro": f"{_SMALL} {_DISTILLED} --pair en-ro --source half.en --learning-rate 0.002 --minutes 4",
    "de-en": f"{_LARGE} --model {FLAN} --pair de-en --source back.de --reference back.en --minutes 7",
}
CRITICS = {
    critic: f"{_SMALL} --teacher {BASE} --source all.en --targets sequence --critic {critic} "
    "--learning-rate 0.005 --minutes 5"
    for critic in CRITIC_KINDS
}
ADAPTED_POLICIES = {
    name: _train(name, f"--model adapted-{name} --warm-start {episodes} --iterations 2 --dev-lines 500")
    for name, episodes in (dict.fromkeys(ADAPTERS, 4096) | {"en-de": 10240}).items()
}

DISTILLATION = {
    name: f"{_SMALL} --teacher {BASE} --source parallel.en --reference parallel.de "
    f"--rank 80 --learning-rate 0.002 --steps 500 --targets {targets}"
    for name, targets in {
        "references": "references",
        "word-level": "references --word-level 1",
        "sequence": "sequence",
        "interpolation": "interpolation",
        "monotone": "monotone",
    }.items()
}
