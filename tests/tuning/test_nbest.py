import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from simul.errors import SimulError
from simul.tuning.nbest import Hypothesis, read_nbest, write_nbest

GOOD = "0 ||| a b ||| lm= -1 tm= 2 3 ||| -4\n"


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("nbest") / "lists"


def read(path, text):
    path.write_bytes(text.encode())
    return read_nbest(path)


@pytest.mark.parametrize(
    "text",
    [
        GOOD,
        "0 ||| a b  ||| lm: -1 tm: 2 3 ||| -4 ||| 0=0 1-2=1 ||| 0-0\n",
        "0|||a b|||lm=-1 tm=2 3|||-4",
        "0 ||| a b ||| tm: 2 lm: -1e0 tm: +3. ||| -4 |||\n",
        "\ufeff\r\n0\t|||\ta b\t|||\tlm=\t-1 tm= 2 3 ||| -4\r\n \r\n",
    ],
)
def test_ways_to_spell_a_line(path, text):
    assert read(path, text) == [[Hypothesis("a b", {"lm": (-1,), "tm": (2, 3)}, -4)]]


def test_unnamed_sparse_and_missing_parts(path):
    text = "0 |||  ||| 1 2 wt_a=b= 1 pp_:: 2\n0 ||| oui\xa0! |||\n"
    assert read(path, text) == [
        [Hypothesis("", {"unnamed": (1, 2), "wt_a=b": (1,), "pp_:": (2,)}), Hypothesis("oui\xa0!", {})]
    ]


def test_lists_are_gathered_by_id(path, caplog):
    lists = read(
        path, "".join(f"{number} ||| {text} ||| 0 ||| 0\n" for number, text in zip("2131", "abcd", strict=True))
    )
    assert [[hypothesis.text for hypothesis in own] for own in lists] == [["b", "d"], ["a"], ["c"]]
    assert "line 2: the first list is number 1" in caplog.text


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("a title", "expected `id"),
        ("0 ||| a", "expected `id"),
        ("-1 ||| a ||| lm= 1 ||| 0", "whole number"),
        ("9" * 5000 + " ||| a ||| lm= 1 ||| 0", "whole number"),
        ("2 ||| a ||| lm= 1 ||| 0", "no list 1"),
        ("0 ||| a ||| lm= nan ||| 0", "not 'nan'"),
        ("0 ||| a ||| lm= 1e300 ||| 0", "not '1e300'"),
        ("0 ||| a ||| lm= 1,5 ||| 0", "not '1,5'"),
        ("0 ||| a ||| lm= 1 ||| -inf", "total scores must be finite"),
        ("0 ||| a ||| lm= tm= 1 2 ||| 0", "'lm' has no value"),
        ("0 ||| a ||| tm= 1 ||| 0", "'tm' has 1 values, but 2 on line 1"),
        ("0 ||| a ||| lm= 1", "line 3 has none"),
        ("0 ||| a ||| b ||| lm= 1 ||| 0", "not 'b'"),
    ],
    ids=lambda value: value[:30],
)
def test_a_malformed_line_is_named(path, line, cause):
    with pytest.raises(SimulError, match=f"line 3: .*{cause}"):
        read(path, f"{GOOD}\n{line}\n{GOOD}")


numbers = st.floats(-1e99, 1e99)
features = st.fixed_dictionaries({}, optional={"lm": st.tuples(numbers), "p(e|f)=": st.tuples(numbers, numbers)})
texts = st.lists(st.sampled_from(["a", "東京", "|", "||", "x=", "1"])).map(" ".join)


@settings(deadline=None, derandomize=True, max_examples=40)
@given(st.lists(st.lists(st.builds(Hypothesis, texts, features, numbers), min_size=1), min_size=1))
def test_what_is_written_reads_back(path, lists):
    write_nbest(path, lists)
    assert read_nbest(path) == lists


def test_text_cannot_break_out_of_its_field(path):
    write_nbest(path, [[Hypothesis("a |||| b\nc", {"lm": [1]}, 2)]])
    assert read_nbest(path) == [[Hypothesis("a | | | | b c", {"lm": (1,)}, 2)]]
