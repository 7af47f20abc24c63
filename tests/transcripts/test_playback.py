from hypothesis import given
from hypothesis import strategies as st

from simul.transcripts.plain import Cutter
from simul.transcripts.playback import Pause, play
from simul.transcripts.speech import Speech
from simul.transcripts.timeline import Timeline
from simul.transcripts.words import split_words


def events(speeches, **options):
    return [
        ("pause" if isinstance(event, Pause) else event.stable or event.tentative, event.arrived)
        for event in play(speeches, **options)
    ]


def test_finished_words_come_one_by_one_with_the_silences_between_them():
    speeches = [Speech("a b", spans=((5, 6), (8.9, 9))), Speech("c d", spans=((12, 13), (17, 18)))]
    assert events(speeches) == [("a", 6), ("b", 9), ("pause", 12), ("c", 13), ("pause", 16), ("d", 18)]
    assert events(speeches, pause=None) == [("a", 6), ("b", 9), ("c", 13), ("d", 18)]


def test_tentative_text_that_stops_changing_is_one_pause():
    speeches = [Speech(tentative=text, arrived=time) for text, time in [("a", 1), ("a", 3), ("a", 5), ("a", 9)]]
    speeches.append(Speech("a b", arrived=20))
    assert events(speeches) == [("a", 1), ("a", 3), ("pause", 4), ("a", 5), ("a", 9), ("a b", 20)]


def test_a_slow_recogniser_is_not_a_pause():
    speeches = [Speech("a", spans=((0, 1),), arrived=2), Speech("b", spans=((1, 2),), arrived=9)]
    assert events(speeches) == [("a", 2), ("b", 9)]


def test_speech_without_times_gets_the_speaking_rate():
    first, second, third = play([Speech("a b", end=True), Speech(tentative="c")])
    assert (first.spans, second.spans, third.spans) == (((0, 0.4),), ((0.4, 0.8),), ((0.8, 1.2),))
    assert (first.end, second.end) == (False, True)


def test_a_segment_is_found_in_time_although_its_words_were_revised():
    timeline = Timeline()
    for speech in play([Speech("well the old dog sees it and then"), Speech(tentative="it barks")]):
        timeline.hear(speech)
    assert [word for word, *_ in timeline.take("The dog sees it.", heard=0)][-3:] == ["dog", "sees", "it"]
    assert timeline.take("And then it barks", heard=8) == [
        ("and", 2.4, 2.8),
        ("then", 2.8, 3.2),
        ("it", 3.2, 3.6),
        ("barks", 3.6, 4.0),
    ]
    assert timeline.take("withdrawn", heard=8) == [("", 4.0, 4.0)]


def test_chinese_text_is_heard_by_character():
    cutter = Cutter(by_lines=False)
    assert [[speech.stable for speech in cutter.add(piece)] for piece in ["你好", "。我", "ok"]] == [
        ["你"],
        ["好。"],
        ["我"],
    ]


@given(pieces=st.lists(st.text("ab 。你\n", max_size=5)), by_lines=st.booleans())
def test_text_gives_the_same_words_however_it_is_cut(pieces, by_lines):
    cutter, text = Cutter(by_lines), "".join(pieces)
    speeches = [speech for piece in pieces for speech in cutter.add(piece)] + cutter.close()
    assert [speech.stable for speech in speeches if speech.stable] == split_words(text)
    assert sum(speech.end for speech in speeches) == by_lines * len(text.splitlines())
