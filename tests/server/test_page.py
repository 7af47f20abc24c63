"""The three views in Chromium, each behind a proxy's path prefix."""

import json
import re
import secrets
import shutil
from contextlib import contextmanager
from urllib.parse import urljoin

import pytest
from playwright.sync_api import expect, sync_playwright

from simul.api import Translator
from simul.transcripts.words import split_words
from tests.server.harness import TIMEOUT, eventually, running
from tests.server.relay import relaying

TOKEN = "open-sesame"
DOG, HUND = "the dog sees the ship.", "der Hund sieht das Schiff."
KING, FURST = "the king finds the door.", "der Fürst findet die Tür."
FLAGS = ["--disable-gpu", "--disable-quic", "--disable-component-update", "--process-per-site"]
VIEWPORT = {"width": 1000, "height": 700}
FAKE_RECOGNITION = """
window.runs = [];
window.SpeechRecognition = class {
  start() { runs.push(this); }
  abort() {}
  hear(...results) {
    this.onresult({ results: results.map(([transcript, isFinal]) => ({ 0: { transcript }, isFinal })) });
  }
};
"""


@pytest.fixture(scope="module")
def browser():
    """One window. Not for the session: Playwright runs an event loop in this thread, which other tests need."""
    program = shutil.which("chromium") or shutil.which("google-chrome")
    if not program:
        pytest.skip("Chromium is not on the PATH")
    expect.set_options(timeout=TIMEOUT * 1000)
    with sync_playwright() as playwright:
        context = playwright.chromium.launch(executable_path=program, args=FLAGS).new_context(viewport=VIEWPORT)
        context.set_default_timeout(TIMEOUT * 1000)
        context.add_init_script(FAKE_RECOGNITION)
        yield context


@pytest.fixture(scope="module")
def translators(tiny_engine):
    """The toy model gives its one right translation once it has the whole sentence, whatever the language's name."""
    whole = Translator(tiny_engine, "batch", 2)
    return {"en-de": whole, "en-ar": whole}


@pytest.fixture(scope="module")
def server(translators, tmp_path_factory):
    with running(translators, token=TOKEN, state=tmp_path_factory.mktemp("state")) as address:
        yield address


class Talk:
    """A room and its tabs, at an origin of their own. It notes what they send, and their errors."""

    def __init__(self, context, relay):
        self.context, self.relay, self.room = context, relay, secrets.token_hex(4)
        self.pages, self.sockets, self.sent, self.errors = [], [], [], []
        self._listeners = {
            "websocket": self._note,
            "pageerror": lambda error: self.errors.append(error),
            "console": lambda line: "Content Security" in line.text and self.errors.append(line.text),
        }

    def open(self, path):
        """In a tab that an earlier test has left, since a new one is slow to open."""
        page = next((tab for tab in self.context.pages if tab not in self.pages), None) or self.context.new_page()
        self.pages.append(page)
        for event, listener in self._listeners.items():
            page.on(event, listener)
        page.goto(urljoin(self.relay.url, path))
        return page

    def leave(self):
        for page in self.pages:
            page.goto("about:blank")
            for event, listener in self._listeners.items():
                page.remove_listener(event, listener)

    def _note(self, socket):
        self.sockets.append(socket.url)
        socket.on("framesent", lambda frame: self.sent.append(json.loads(frame)))

    def speaker(self):
        page = self.open(f"?room={self.room}#token={TOKEN}")
        expect_status(page, "Live")
        return page

    def viewer(self, view="watch", query=""):
        return self.open(f"{view}?room={self.room}{query}")

    @contextmanager
    def voice(self):
        """A speaker that is no page, and that no outage reaches."""
        with self.relay.target.speaker(f"pair=en-de,en-ar&room={self.room}&token={TOKEN}") as client:
            yield client


@pytest.fixture
def talk(browser, server):
    with relaying(server) as relay:
        yield (talk := Talk(browser, relay))
        talk.leave()
    assert not talk.errors


def expect_status(page, text):
    expect(page.locator("#status")).to_have_text(text)


def expect_captions(page, *texts):
    expect(page.locator("#captions .segment")).to_have_text(list(texts))


def pane(page, language):
    return page.get_by_role("region", name=language).locator(".segment")


def write(page, text):
    """Type a word at a time, which is quicker than a key at a time."""
    for piece in re.findall(r"[^\s]+ ?|\s", text):
        page.keyboard.press("Enter") if piece == "\n" else page.keyboard.insert_text(piece)


def paste(page, text):
    script = """(field, text) => {
        const clipboardData = new DataTransfer();
        clipboardData.setData("text/plain", text);
        field.dispatchEvent(new ClipboardEvent("paste", { clipboardData }));
    }"""
    page.locator("#words").evaluate(script, text)


# The speaker


def test_typed_words_reach_all_three_views(talk):
    speaker = talk.speaker()
    phone = talk.open(speaker.get_by_text("Link for phones").get_attribute("href"))
    speaker.get_by_label("with the original").check()
    overlay = talk.open(speaker.get_by_text("Overlay for OBS").get_attribute("href") + "&hold=1000")

    speaker.locator("#line").click()
    speaker.keyboard.type("the dog se")
    for page in speaker, overlay:
        tentative = page.locator(".transcript").first.locator(".tentative")
        expect(tentative).to_have_text("se")
        expect(tentative).to_have_css("font-style", "italic")
    write(speaker, "es the ship.\n")

    expect(pane(speaker, "German")).to_have_text([HUND])
    expect_captions(phone, HUND)
    expect_captions(overlay, HUND)
    expect(overlay.locator("#source")).to_have_text(DOG)
    assert speaker.locator("#code").evaluate("image => image.decode().then(() => image.naturalWidth)") > 0
    with speaker.expect_download() as download:
        speaker.get_by_role("link", name="German as SRT").click()
    assert HUND in download.value.path().read_text(encoding="utf-8")


def test_a_correction_is_marked_in_every_view_until_it_is_removed(talk):
    speaker, phone, overlay = talk.speaker(), talk.viewer(), talk.viewer("overlay", "&hold=1000")
    fixed = "das <b>Schiff</b> sieht."
    paste(speaker, f"{DOG} {KING}\n\n")
    expect_captions(phone, HUND, FURST)
    speaker.get_by_role("region", name="German").get_by_role("button", name=FURST).focus()
    speaker.keyboard.press("ArrowUp")
    speaker.keyboard.press("Enter")
    expect(field := speaker.get_by_label("Corrected translation")).to_have_value(HUND)
    field.fill(fixed)
    field.press("Enter")
    expect(pane(speaker, "German")).to_have_text([f"{fixed} (corrected)", FURST])
    for page in phone, overlay:
        expect_captions(page, f"{fixed} (corrected)", FURST)
    expect(phone.locator("#announcements")).to_contain_text(f"Corrected:{fixed}")

    speaker.get_by_role("button", name="German terms").click()
    for name, line in ("sources", DOG), ("corrections", fixed):
        with speaker.expect_download() as download:
            speaker.get_by_role("button", name=f"Export the {name}").click()
        assert download.value.path().read_text(encoding="utf-8") == f"{line}\n"
    speaker.get_by_role("button", name="Remove").click()
    expect_captions(phone, HUND, FURST)
    speaker.keyboard.press("Escape")
    expect(pane(speaker, "German")).to_have_text([HUND, FURST])


def test_a_glossary_is_pasted_or_loaded_and_its_errors_are_shown(talk):
    speaker = talk.speaker()
    speaker.get_by_role("button", name="German terms").click()
    glossary, outcome = speaker.get_by_label("Glossary"), speaker.locator("#edits-outcome")
    glossary.fill("king,Zar\nking,Kaiser")
    speaker.get_by_role("button", name="Save the terms").click()
    expect(outcome).to_contain_text("lines 1 and 2")
    for encoding, said in ("cp1252", "not UTF-8"), ("utf-8-sig", "2 terms are in force"):
        content = "king;Kaiser\r\nMunich;München, Bayern\r\n".encode(encoding)
        speaker.get_by_label("load a file").set_input_files(
            {"name": "a.csv", "mimeType": "text/csv", "buffer": content}
        )
        expect(outcome).to_contain_text(said)
    expect(glossary).to_have_value('en,de\nking,Kaiser\nMunich,"München, Bayern"\n')
    speaker.keyboard.press("Escape")
    paste(speaker, f"{KING}\n\n")
    expect(pane(speaker, "German")).to_contain_text(["Kaiser"])
    expect(pane(speaker, "Arabic")).to_have_text([FURST])
    speaker.get_by_role("button", name="Kaiser").click()
    expect(speaker.get_by_role("dialog", name="Correct this segment")).to_be_visible()


def test_only_the_word_being_typed_can_be_edited(talk):
    speaker = talk.speaker()
    write(speaker, "the dot")
    speaker.keyboard.press("Backspace")
    write(speaker, "g ")
    speaker.keyboard.press("Backspace")
    expect(speaker.locator("#problem")).to_contain_text("cannot be changed")
    write(speaker, "sees the ship.\n")
    expect(pane(speaker, "German")).to_have_text([HUND])


def test_an_input_methods_spelling_is_not_sent(talk):
    speaker = talk.speaker()
    keyboard = talk.context.new_cdp_session(speaker)
    keyboard.send("Input.imeSetComposition", {"text": "dong jing", "selectionStart": 9, "selectionEnd": 9})
    keyboard.send("Input.insertText", {"text": "东京"})
    write(speaker, " sees the ship.\n")
    expect(pane(speaker, "English")).to_have_text(["东京sees the ship."])
    expect(pane(speaker, "German")).to_contain_text(["sieht"])
    assert "dong" not in str(talk.sent)
    assert [text["at"] for text in talk.sent if text.get("stable") == "sees"] == [2]


def test_the_page_counts_words_as_the_server_does(talk):
    edges = (0, 0x3500), (0x4D00, 0x4F00), (0x9F00, 0xA100), (0xF800, 0x10100), (0x1FF00, 0x20100), (0x32300, 0x32400)
    characters = [chr(code) for start, stop in edges for code in range(start, stop)]
    text = " ".join(f"a{character}。中{character}" for character in characters)
    script = "text => import('./page/words.js').then(words => words.splitWords(text).join(' '))"
    assert talk.viewer().evaluate(script, text).split(" ") == split_words(text)


def test_a_paste_is_cut_to_fit_the_frames(talk):
    speaker = talk.speaker()
    paste(speaker, f"the dog sees\r\nthe ship\r\n\r\n{KING} \n")
    expect(pane(speaker, "German")).to_have_text([HUND, FURST])

    talk.relay.lost = "requests"  # the frames matter here, and not their translation
    paste(speaker, "€" * 360_000 + " the end")
    assert eventually(lambda: speaker.title() and "the end" in str(talk.sent[-1]))  # events come during a call
    stable = [message.get("stable", "") for message in talk.sent]
    assert "".join(stable).count("€") == 360_000
    assert max(len(text.encode()) for text in stable) < 2**19


def test_speech_recognition_may_withdraw_words_and_restarts(talk):
    speaker = talk.speaker()
    expect(speaker.get_by_text("may send audio")).to_be_visible()
    speaker.get_by_role("button", name="Microphone").click()
    assert speaker.evaluate("runs[0].lang") == "en-US"

    speaker.evaluate("runs[0].hear(['the', false], [' fish', false])")
    expect(pane(speaker, "English").locator(".tentative")).to_have_text("the fish")
    speaker.evaluate("runs[0].hear()")
    expect(pane(speaker, "English")).to_be_hidden()
    speaker.evaluate("text => runs[0].hear([text, true])", DOG)
    speaker.evaluate("([dog, king]) => runs[0].hear([dog, true], [king, false])", [DOG, KING])
    speaker.evaluate("runs[0].onend()")
    expect(pane(speaker, "German")).to_have_text([HUND, FURST])

    assert eventually(lambda: speaker.evaluate("runs.length") == 2)
    speaker.evaluate("text => runs[1].hear([text, true])", DOG)
    expect(pane(speaker, "German")).to_have_text([HUND, FURST, HUND])
    speaker.evaluate("runs[1].onerror({ error: 'not-allowed' })")
    expect(speaker.locator("#problem")).to_contain_text("may not use the microphone")
    expect(speaker.get_by_role("button", name="Microphone", pressed=False)).to_be_visible()


def test_the_dial_and_the_languages_change_during_a_talk(talk):
    speaker = talk.speaker()
    speaker.get_by_role("slider").fill("6")
    speaker.keyboard.press("ArrowRight")
    expect(speaker.locator("#lag-shown")).to_have_text("6.5 words")
    speaker.locator("#line").click()
    write(speaker, f"{DOG}\n")
    expect(pane(speaker, "Arabic")).to_have_text([HUND])
    assert {"type": "lag", "lag": 6.5} in talk.sent

    speaker.get_by_role("checkbox", name="Arabic").uncheck()
    speaker.locator("#line").click()
    write(speaker, f"{KING}\n")
    expect(pane(speaker, "German")).to_have_text([HUND, FURST])
    assert json.loads(talk.relay.target.get(f"/v1/room?room={talk.room}")[1])["languages"] == ["de"]

    write(speaker, "the dog sees the ship")
    speaker.get_by_role("button", name="End the talk").click()
    expect_status(speaker, "Ended")
    expect(pane(speaker, "German")).to_have_text([HUND, FURST, HUND])


def test_a_speaker_needs_the_token_and_the_links_lack_it(talk):
    talk.context.grant_permissions(["clipboard-read"])
    speaker = talk.open("")
    expect_status(speaker, "Token needed")
    speaker.get_by_label("Token").fill(TOKEN)
    speaker.get_by_role("button", name="Go live").click()
    expect_status(speaker, "Live")

    room = speaker.get_by_label("Room").input_value()
    assert len(room) >= 12
    speaker.get_by_role("button", name="Copy the link for phones").click()
    assert speaker.evaluate("navigator.clipboard.readText()") == f"{talk.relay.url}watch?room={room}"
    assert TOKEN not in talk.speaker().url


def test_a_second_speaker_must_take_over(talk):
    first = talk.speaker()
    second = talk.open(f"?room={talk.room}#token={TOKEN}")
    expect_status(second, "Room taken")
    second.get_by_role("button", name="Take over").click()
    expect_status(first, "Taken over")
    write(second, f"{DOG}\n")
    expect(pane(second, "German")).to_have_text([HUND])


# Drops


@pytest.mark.parametrize("lost", ["requests", "answers"])
def test_a_speaker_resumes_with_nothing_lost_or_doubled(talk, lost):
    speaker = talk.speaker()
    write(speaker, f"{DOG}\nthe king ")
    expect(pane(speaker, "German")).to_have_text([HUND])
    talk.relay.lost = lost
    write(speaker, "finds the door.\nthe dog ")
    with talk.relay.outage():
        expect_status(speaker, "Reconnecting")
        write(speaker, "sees the ship.")
    expect_status(speaker, "Live")
    speaker.reload()
    expect_status(speaker, "Live")
    write(speaker, f"{KING}\n")
    assert all("stream=" in url for url in talk.sockets[1:])
    expect_captions(talk.viewer(), HUND, FURST, HUND, FURST)


def test_a_viewer_resumes_with_nothing_lost_or_doubled(talk):
    with talk.voice() as voice:
        phone, overlay = talk.viewer(), talk.viewer("overlay", "&source=1&hold=1000")
        voice.say(DOG, end=True)
        expect_captions(phone, HUND)
        expect_captions(overlay, HUND)
        with talk.relay.outage():
            expect_status(phone, "Reconnecting")
            voice.say(KING, end=True)
            voice.until(segment=1, end=True)
        expect_status(phone, "Live")
        voice.say(DOG, end=True)
        expect_captions(phone, HUND, FURST, HUND)
        expect(overlay.locator("#source .segment")).to_have_text([DOG, KING, DOG])


def test_a_phone_that_wakes_does_not_trust_its_connection(talk):
    phone = talk.viewer()
    expect_status(phone, "Waiting for the speaker")
    script = """() => {
        let connections = 0;
        WebSocket = new Proxy(WebSocket, { construct: (Real, given) => (connections++, new Real(...given)) });
        for (const [hidden, now] of [[true, Date.now()], [false, Date.now() + 60_000]]) {
            Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
            Date.now = () => now;
            document.dispatchEvent(new Event("visibilitychange"));
        }
        return connections;
    }"""
    assert phone.evaluate(script) == 1


def test_a_talk_goes_on_with_a_server_that_has_forgotten_it(talk, translators):
    speaker, phone, overlay = talk.speaker(), talk.viewer(), talk.viewer("overlay", "&source=1&hold=1000")
    write(speaker, f"{DOG}\n")
    for text in pane(speaker, "German"), pane(speaker, "Arabic"), phone.locator(".segment"):
        expect(text).to_have_text([HUND])
    expect_captions(overlay, HUND)
    with running(translators) as talk.relay.target:
        with talk.relay.outage():
            paste(speaker, f"{KING}\n\n")  # in one message, so that the new room's seq stays below the old one's
        expect(pane(speaker, "German")).to_have_text([HUND, FURST])
        expect_captions(phone, HUND, FURST)
        expect(overlay.locator("#source .segment")).to_have_text([DOG, KING])


# The audience


def test_markup_stays_text(talk):
    markup = "<img/src=x/onerror=alert(1)><b>bold</b>&amp;"
    speaker, phone, overlay = talk.speaker(), talk.viewer(), talk.viewer("overlay", "&source=1&hold=1000")
    paste(speaker, f"{markup} \n\n")
    for page in speaker, phone, overlay:
        expect(page.locator(".segment").first).to_have_text(markup)
        expect(page.locator(".segment :is(img, b)")).to_have_count(0)


def test_a_phone_waits_for_the_speaker_and_remembers_its_readers_choices(talk):
    phone = talk.viewer()
    expect_status(phone, "Waiting for the speaker")
    with talk.voice() as voice:
        voice.say(DOG, end=True)
        expect_status(phone, "Live")
        expect_captions(phone, HUND)
        phone.get_by_label("Language").select_option("en")
        expect_captions(phone, DOG)
        phone.get_by_label("Language").select_option("ar")
        phone.get_by_role("button", name="Larger text").click()
        phone.get_by_role("button", name="Dark mode").click()

        again = talk.viewer()
        expect_captions(again, HUND)
    expect(again.locator("#captions[lang=ar][dir=rtl]")).to_have_css("font-size", "30px")
    expect(again.locator("html")).to_have_css("color-scheme", "dark")


def test_a_screen_reader_hears_each_finished_segment_once(talk):
    with talk.voice() as voice:
        phone = talk.viewer(query="&lang=en")
        announced = phone.locator("[aria-live=polite] > [lang=en]")
        voice.say("the dog", tentative="paints")
        expect(phone.locator(".tentative")).to_have_text("paints")
        assert "paints" not in phone.locator("body").aria_snapshot()
        voice.say("sees the ship.")
        expect(announced).to_have_text([DOG])
        voice.say(KING)
        expect(announced).to_have_text([DOG, KING])


def test_a_phone_follows_the_text_unless_scrolled_back_and_keeps_only_so_much(talk):
    def count(start, stop):
        voice.say(" ".join(f"{number}!" for number in range(start, stop)), end=True)
        expect(segments.last).to_have_text(f"{stop - 1}!")

    with talk.voice() as voice:
        phone = talk.viewer(query="&lang=en")
        segments, latest = phone.locator(".segment"), phone.get_by_role("button", name="Latest")
        expect_status(phone, "Live")
        count(0, 250)
        expect(segments.last).to_be_in_viewport()
        expect(segments).to_have_count(200)

        segments.first.scroll_into_view_if_needed()
        expect(latest).to_be_visible()
        count(250, 260)
        expect(phone.get_by_text("50!", exact=True)).to_be_in_viewport()
        latest.click()
        expect(latest).to_be_hidden()
        count(260, 280)
        expect(segments.last).to_be_in_viewport()


def test_the_overlay_is_transparent_shows_the_last_lines_and_clears(talk):
    talk.context.clock.install()  # it stays, and runs as a real one does
    with talk.voice() as voice:
        overlay = talk.viewer("overlay", "&lang=de&hold=1000")
        for sentence in KING, DOG, DOG, KING:
            voice.say(sentence, end=True)
        expect_captions(overlay, HUND, HUND, FURST)
        expect(overlay.locator(".segment").first).not_to_be_in_viewport(ratio=0.5)
        expect(overlay.locator(".segment").nth(1)).to_be_in_viewport(ratio=0.9)
        for element in "html", "body":
            expect(overlay.locator(element)).to_have_css("background-color", "rgba(0, 0, 0, 0)")
        talk.context.clock.fast_forward(1_000_000)
        expect(overlay.locator("#captions")).to_be_hidden()
