"""A SimulEval agent that is a client of `simul serve`. It needs only SimulEval's own environment.

simuleval --agent examples/simuleval_agent.py --source test.en --target test.de
"""

import asyncio
import json
from argparse import ArgumentParser, Namespace
from typing import Any

from simuleval.agents import Action, ReadAction, TextToTextAgent, WriteAction
from simuleval.data.segments import Segment
from simuleval.evaluator.instance import INSTANCE_TYPE_DICT, TextToTextInstance
from simuleval.utils import entrypoint
from tornado.httpclient import HTTPClientError
from tornado.httputil import url_concat
from tornado.websocket import websocket_connect


class JoiningInstance(TextToTextInstance):
    """Lets punctuation join a word that is already written. The word then has the punctuation's later delay."""

    def receive_prediction(self, prediction: Segment) -> None:
        if self.prediction_list and not prediction.is_empty and prediction.content[:1].strip():
            prediction.content = self.prediction_list.pop() + prediction.content
            del self.delays[-1], self.elapsed[-1]
        super().receive_prediction(prediction)


@entrypoint
class SimulAgent(TextToTextAgent):
    def __init__(self, args: Namespace) -> None:
        super().__init__(args)
        if not args.split_punctuation and args.eval_latency_unit == "word":
            INSTANCE_TYPE_DICT["text-text"] = JoiningInstance
        self._sent = 0
        self._run = asyncio.new_event_loop().run_until_complete
        self._run(self._connect(args.url))

    @staticmethod
    def add_args(parser: ArgumentParser) -> None:
        parser.add_argument(
            "--url",
            default="ws://127.0.0.1:8765/v1/translate",
            help="the speaker's address, with any pair, lag or token (default: %(default)s)",
        )
        parser.add_argument(
            "--split-punctuation",
            action="store_true",
            help="count punctuation that comes after its word was written as a further word",
        )

    def policy(self) -> Action:
        """SimulEval pushes one word before each call, so all that the word releases must go in one action."""
        end = self.states.source_finished
        text = self._run(self._say(self.states.source[-1:], end))
        return WriteAction(text, finished=end) if text or end else ReadAction()

    async def _connect(self, url: str) -> None:
        try:
            self._socket = await websocket_connect(url_concat(url, {"segments": "client", "tentative": "0"}))
        except (OSError, HTTPClientError) as error:
            raise SystemExit(f"cannot connect to the server at --url; is `simul serve` running? {error}") from None
        await self._receive()

    async def _say(self, words: list[str], end: bool) -> str:
        self._sent += len(words)
        await self._socket.write_message(json.dumps({"type": "text", "stable": " ".join(words), "end": end}))
        text = ""
        while True:
            message = await self._receive()
            text += message["stable"]
            if message["heard"] > self._sent:
                raise SystemExit("put spaces between the characters of a Chinese or Japanese source")
            if message["heard"] == self._sent and (message["end"] or not end):
                return text

    async def _receive(self) -> dict[str, Any]:
        if (frame := await self._socket.read_message()) is None:
            raise SystemExit("the server closed the connection")
        if (message := json.loads(frame))["type"] == "error":
            raise SystemExit(f"the server refused: {message['message']}")
        return message
