"""Run by a Python that has WhisperLiveKit: its own client translates the words, and drops after some of them."""

import importlib.util
import json
import sys

# The package's `__init__` imports its recognisers, which the client does not need.
sys.modules["whisperlivekit"] = importlib.util.module_from_spec(importlib.util.find_spec("whisperlivekit"))
objects = importlib.import_module("whisperlivekit.timed_objects")
alignatt = importlib.import_module("whisperlivekit.translation_alignatt")

url, text, drop_at = sys.argv[1:]
client = alignatt.AlignAttRemoteEngine(url=url, source_language="en", preset=None, latency="balanced").new_session("de")
lines, partials, words = [], [], text.split()
for number, word in enumerate(words):
    if number == int(drop_at):
        client._ws.close()
        client._ws = None
    tail = objects.HypothesisTail(start=number + 1, end=number + 2, text=" ".join(words[number + 1 : number + 2]))
    client.insert_tokens([objects.ASRToken(start=number, end=number + 1, text=f" {word}"), tail])
    line, partial = client.process()
    lines += [line.text] if line else []
    partials.append(partial.text)
print(json.dumps({"lines": lines, "partials": partials}))
