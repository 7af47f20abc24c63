import pytest

from simul.transcripts.formats import read_speech


@pytest.fixture(scope="session")
def speech_in(tmp_path_factory):
    """Saves text in a file, and reads it in a format."""
    path = tmp_path_factory.mktemp("transcripts") / "in"

    def speech_in(format, text):
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return read_speech(path, format)

    return speech_in


@pytest.fixture(scope="session")
def said(speech_in):
    return lambda format, text: " ".join(speech.stable for speech in speech_in(format, text) if speech.stable)
