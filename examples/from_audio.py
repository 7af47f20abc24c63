"""Translate a WAV file as it plays: Whisper hears it, and `simul serve` translates what Whisper makes of it.

pip install transformers
simul serve &
python examples/from_audio.py talk.wav
"""

import asyncio
import sys
import time
import wave
from argparse import ArgumentParser

import numpy as np
from transformers import pipeline

from simul import SimulError
from simul.client import Speaker

RATE = 16_000  # samples a second, as Whisper wants them
UTTERANCE = 15 * RATE  # Whisper hears the whole utterance each time, so it must not grow for ever


def read_audio(path: str) -> np.ndarray:
    with wave.open(path) as file:
        if (file.getnchannels(), file.getsampwidth(), file.getframerate()) != (1, 2, RATE):
            raise wave.Error("it must be 16-bit mono at 16 kHz: ffmpeg -i IN -ac 1 -ar 16000 OUT.wav")
        return np.frombuffer(file.readframes(file.getnframes()), np.int16).astype(np.float32) / 2**15


def utterance_end(audio: np.ndarray, start: int) -> int:
    """The quietest tenth of a second in the last third of the longest utterance."""
    limit, tenth = start + UTTERANCE, RATE // 10
    if limit >= len(audio):
        return len(audio)
    return min(range(limit - UTTERANCE // 3, limit, tenth), key=lambda end: np.abs(audio[end - tenth : end]).sum())


async def speak(audio: np.ndarray, recognise, speaker: Speaker) -> None:
    """Whisper's text is tentative until its utterance ends. The server uses the words that stop changing."""
    began, start, played = time.monotonic(), 0, 0
    while start < len(audio):
        await asyncio.sleep(began + min(played + RATE // 2, len(audio)) / RATE - time.monotonic())
        played, end = int((time.monotonic() - began) * RATE), utterance_end(audio, start)
        text = (await asyncio.to_thread(recognise, audio[start : min(played, end)]))["text"]
        if played < end:
            speaker.send(tentative=text.rstrip("."))  # Whisper ends even half a sentence with a full stop
        else:
            speaker.send(text)
            start = end
    await speaker.close()


async def show(speaker: Speaker) -> None:
    async for translation in speaker:
        print(translation.stable, end="\n" if translation.end else "", flush=True)


async def translate(audio: np.ndarray, recognise, speaker: Speaker) -> None:
    async with speaker:
        await asyncio.gather(speak(audio, recognise, speaker), show(speaker))


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("audio", help="a WAV file: 16-bit mono at 16 kHz")
    parser.add_argument("--url", default="http://localhost:8765", help="the server (default: %(default)s)")
    parser.add_argument("--room", help="a room in which viewers can follow")
    parser.add_argument("--whisper", default="openai/whisper-tiny", help="the recogniser (default: %(default)s)")
    arguments = parser.parse_args()
    try:
        audio, speaker = read_audio(arguments.audio), Speaker(arguments.url, room=arguments.room)
        asyncio.run(translate(audio, pipeline("automatic-speech-recognition", arguments.whisper), speaker))
    except (SimulError, OSError, wave.Error) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
