import pytest

import simul
from simul.guidance.glossary import Glossary

TERMS = {
    "climate": "Wetterlage",
    "climate change": "Erderhitzung",
    "problem": "Knackpunkt",
    "Deep Blue": "",
    "IT": "EDV",
    "U.S.": "USA",
    "COVID-19": "",
}


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("CLIMATE Change, too", (2, "", "Erderhitzung", ",")),
        ("climate, change", (1, "", "Wetterlage", ",")),
        ('"problems"', (1, '"', "Knackpunkt", '"')),
        ("deep blue's", (2, "", "Deep Blue", "'s")),
        ("climate-friendly", (1, "", "Wetterlage", "-friendly")),
        ("„U.S.“", (1, "„", "USA", "“")),
        ("covid-19-related", (1, "", "COVID-19", "-related")),
        ("problem" + "!" * 300, None),
        ("its", None),
        ("problematic", None),
    ],
)
def test_the_longest_mention_is_found_in_any_case(text, found):
    mention = Glossary(TERMS.items()).mention(text.split(), 0)
    assert (mention and mention[:4]) == found


@pytest.mark.parametrize(
    ("text", "count"), [("the deep", 1), ("the climate", 1), ("deep sea", 0), ("climate change", 0)]
)
def test_only_the_possible_start_of_a_term_waits(text, count):
    assert Glossary(TERMS.items()).undecided(text.split()) == count


@pytest.mark.usefixtures("user_cache")
def test_each_mention_replaces_the_models_own_word_once():
    stream = simul.load(model="google-t5/t5-small", glossary=TERMS | {"Tokyo": "東京"}).stream()
    speech = "Deep Blue cannot solve the problem of climate change in Tokyo, and that is a big problem."
    text = "".join(update.stable for word in speech.split() for update in stream.send(word))
    assert [text.count(term) for term in ("Deep Blue", "Knackpunkt", "Erderhitzung", "東京")] == [1, 2, 1, 1]
    assert not any(word in text for word in ("Problem", "Klima", "Wetterlage", "Tokio"))
    assert text.index("Deep Blue") < text.index("Erderhitzung") < text.rindex("Knackpunkt")
