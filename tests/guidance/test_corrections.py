import pytest

import simul
from simul.cli import main
from tests.miniature import toy_sentences, toy_translation

CORRECTED = {
    "the dog often sees the ship.": "das Schiff sieht der Hund ☂ oft.",
    "the dog often sees the bed.": "der Hund hört das Bett.",
    "the king sees. the door hears.": "die Tür sieht. der Hund sieht.",
}


@pytest.fixture
def update(tiny_folder, tmp_path):
    def update(name, pairs, *options, model=tiny_folder):
        for suffix, lines in zip(("en", "de"), zip(*pairs, strict=True), strict=True):
            (tmp_path / f"fixed.{suffix}").write_text("\n".join(lines) + "\n", "utf-8")
        files = ["--source", tmp_path / "fixed.en", "--reference", tmp_path / "fixed.de", "--out", tmp_path / name]
        return main(["update", "--model", str(model), "--precision", "fp32", *map(str, files), *options])

    return update


def spoken(pack, lines):
    translator = simul.load(model=pack, policy="wait-k", lag=2, precision="fp32")
    return [line.text for line in translator.translate(lines)]


def test_a_corrected_sentence_comes_out_as_corrected_and_others_as_before(update, tmp_path):
    assert update("pack", CORRECTED.items()) == 0
    others = ["the dog often finds the king.", "the bed sees the door."]
    assert spoken(tmp_path / "pack", [*CORRECTED, *others]) == [*CORRECTED.values(), *map(toy_translation, others)]


def test_a_later_update_wins_and_leaves_the_old_pack_alone(update, tmp_path):
    source, old = next(iter(CORRECTED)), tmp_path / "old"
    update("old", CORRECTED.items())
    before = {path: path.read_bytes() for path in old.iterdir()}
    assert update("new", [(source, "der Hund sieht.")], "--tables", "OLD-NEW", model=old) == 0
    assert update("old", [(source, "der Hund sieht.")], model=old) == 1
    assert {path: path.read_bytes() for path in old.iterdir()} == before
    assert spoken(tmp_path / "new", CORRECTED) == ["der Hund sieht.", *list(CORRECTED.values())[1:]]


def test_many_corrections_carry_over_to_new_sentences(update, tmp_path):
    def corrected(source):
        return toy_translation(source).replace("sieht", "hört")

    known = toy_sentences(420)
    update("pack", [(source, corrected(source)) for source in known])
    new = [source for source in toy_sentences(60, seed=5) if "sees" in source and source not in known]
    right = sum(text == corrected(source) for source, text in zip(new, spoken(tmp_path / "pack", new), strict=True))
    assert right > len(new) / 2


def test_a_translation_with_no_source_is_refused_with_its_line(update, capsys):
    assert update("pack", [("the dog sees.", "der Hund hört."), ("", "das Bett.")]) == 1
    assert "line 2" in capsys.readouterr().err
