"""Rebuild the networks that find sentence ends in unpunctuated speech, from the openly licensed corpora.

python -m recipes.boundaries DATA
"""

from argparse import ArgumentParser
from collections import Counter
from pathlib import Path
from random import Random

import torch
from safetensors.torch import save
from torch import Tensor, nn
from torch.nn import functional as F
from tqdm import trange

from simul.adaptation.noise import PUNCTUATION
from simul.files import atomically, read_lines
from simul.transcripts import boundaries
from simul.transcripts.boundaries import COMMA, DELAYS, MARKS, NONE, PLURAL, QUESTION, STOP
from simul.transcripts.segmentation import ends_sentence

# The share of each corpus's lines in an epoch. Talks are most like the tutorials, and least like Tatoeba.
SHARES = {"tutorials": 3, "speeches": 1, "dialogue": 0.7, "europarl": 1, "ntrex-flores": 1, "tatoeba": 0.3}
# Speakers begin a third of their sentences with one of these, and writers few.
OPENERS = {"en": "and and and and so so so but but now well", "de": "und und und also aber nun"}
OPENED = 0.2
WORDS, EMBEDDING, WIDTH = 8000, 48, 128
EPOCHS, BATCH, LENGTH = 4, 48, 48


class Network(nn.Module):
    def __init__(self, rows: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(rows, EMBEDDING)
        self.gru = nn.GRU(EMBEDDING, WIDTH, batch_first=True)
        self.head = nn.Linear(WIDTH, DELAYS * MARKS)
        nn.init.normal_(self.embedding.weight, std=0.1)

    def forward(self, words: Tensor) -> Tensor:
        return self.head(self.gru(F.dropout(self.embedding(words), 0.15))[0]).unflatten(2, (DELAYS, MARKS))


def usual_spellings(lines: list[str]) -> list[str]:
    """The commonest words, each in the case that it has inside a sentence."""
    counts = Counter(bare for line in lines for word in line.split()[1:] if (bare := word.strip(PUNCTUATION)))
    usual = {spelling.lower(): spelling for spelling, _ in reversed(counts.most_common())}
    return sorted(usual.values(), key=lambda spelling: (-counts[spelling], spelling))[:WORDS]


def epoch(corpora: dict[str, list[str]], language: str, rows: dict[str, int], random: Random) -> Tensor:
    """(words, 2): each word's row and the mark after it."""
    lines = [line for name, text in corpora.items() for line in random.choices(text, k=int(SHARES[name] * len(text)))]
    random.shuffle(lines)
    pairs = []
    for words in map(str.split, lines):
        if random.random() < OPENED and words[0].lower() not in (openers := OPENERS[language].split()):
            words.insert(0, random.choice(openers))
        for place, word in enumerate(words, 1):
            mark = STOP if place == len(words) or ends_sentence(word, language) else COMMA * (word[-1] in ",;:")
            if bare := word.strip(PUNCTUATION):
                pairs.append((boundaries.row(bare, rows), QUESTION if "?" in word[-2:] else mark or NONE))
    return torch.tensor(pairs)


def train(data: Path, language: str) -> bytes:
    paths = sorted((data / "train" / "open").glob(f"*.{language}"))
    corpora = {path.stem: list(filter(None, read_lines(path))) for path in paths}
    spellings = usual_spellings([line for lines in corpora.values() for line in lines])
    torch.manual_seed(0)
    network, random = Network(PLURAL + 1 + len(spellings)), Random(0)
    text = torch.cat([epoch(corpora, language, boundaries.rows_of(spellings), random) for _ in range(EPOCHS)])
    batches = text[: len(text) - len(text) % (BATCH * LENGTH)].view(-1, BATCH, LENGTH, 2)
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 8e-3, len(batches), pct_start=0.05)
    for step in trange(len(batches), desc=language, mininterval=5):
        words, marks = batches[step].unbind(2)
        wanted = torch.stack([F.pad(marks, (delay, -delay), value=-1) for delay in range(DELAYS)], 2)
        F.cross_entropy(network(words).flatten(0, 2), wanted.flatten(), ignore_index=-1).backward()
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()
    return save(network.half().state_dict(), {"words": " ".join(spellings)})


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds train/open")
    data = parser.parse_args().data
    for language in OPENERS:
        with atomically(boundaries.FOLDER / f"{language}.safetensors") as path:
            path.write_bytes(train(data, language))


if __name__ == "__main__":
    main()
