"""The two kinds of model. All text reaches a server through here, and is redacted on the way."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any, TypeVar

import msgspec

from handrail.core.config_schema import Local
from handrail.core.errors import BadConfig, HandrailError, Refused
from handrail.core.paths import LOCAL_CONFIG
from handrail.llm.endpoint import Endpoint, TooLong
from handrail.secrets.redaction import redact

T = TypeVar("T")

_SHORTEST = 64
_BYTES_PER_TOKEN = 2.5  # low, because numbered code takes more tokens than prose
_INSTRUCTION_TOKENS = 300


class Unusable(HandrailError):
    """The server works, and the model's answer is not what was asked for."""


class _Named(msgspec.Struct):
    id: str


class _Models(msgspec.Struct):
    data: list[_Named] | None


class _Vector(msgspec.Struct):
    index: int
    embedding: list[float]


class _Vectors(msgspec.Struct):
    data: list[_Vector]


class _Message(msgspec.Struct):
    content: str | None = None


class _Choice(msgspec.Struct):
    message: _Message
    finish_reason: str | None = None


class _Completion(msgspec.Struct):
    choices: list[_Choice]


def served(endpoint: Endpoint) -> list[str]:
    return [model.id for model in endpoint.call("models", None, _Models).data or []]


def _named(local: Local, key: str, model: str, url: str, allow_remote: bool) -> Endpoint:
    if not (model and url):
        missing = " and ".join(f"`{k}`" for k, v in (("endpoint", url), (key, model)) if not v)
        raise Refused(
            "local-off",
            f"No local {'chat' if key == 'model' else 'embedding'} model is named.",
            hint=f"Set {missing} under [local] in {LOCAL_CONFIG}.",
        )
    return connect(local, url, allow_remote)


def connect(local: Local, url: str, allow_remote: bool) -> Endpoint:
    try:
        return Endpoint(url, timeout=local.timeout, allow_remote=allow_remote)
    except Refused as error:
        if error.code != "endpoint-invalid":
            raise
        raise BadConfig(error.code, f"[local]: {error.message}", hint=error.hint) from None


def _inlined(schema: dict[str, Any]) -> Any:
    """Without `$ref`, which llama.cpp does not follow: it would let the model write any JSON."""

    def walk(node: Any) -> Any:
        if not isinstance(node, dict):
            return node
        if "$ref" in node:
            named = schema["$defs"][node["$ref"].rpartition("/")[2]]
            return walk(named) | {"additionalProperties": False}
        return {key: walk(value) for key, value in node.items()}

    return walk(schema)


class Embedder:
    def __init__(self, local: Local, *, allow_remote: bool = False) -> None:
        url = local.embed_endpoint or local.endpoint
        self.endpoint = _named(local, "embed_model", local.embed_model, url, allow_remote)
        self.name: str = local.embed_model

    def embed(self, texts: list[str]) -> list[list[float]]:
        """A unit vector for each text. One that is too long for the model loses its end."""
        return self._embed([redact(text) for text in texts])

    def _embed(self, texts: list[str]) -> list[list[float]]:
        try:
            reply = self.endpoint.call("embeddings", {"model": self.name, "input": texts}, _Vectors)
        except TooLong:
            if len(texts) > 1:
                return [vector for text in texts for vector in self._embed([text])]
            if len(texts[0]) <= _SHORTEST:
                raise
            return self._embed([texts[0][: len(texts[0]) // 2]])
        found = sorted(reply.data, key=lambda vector: vector.index)
        if [vector.index for vector in found] != list(range(len(texts))):
            raise self.endpoint.bad_reply(f"{len(found)} vectors for {len(texts)} texts")
        lengths = [math.hypot(*vector.embedding) for vector in found]
        if not all(lengths) or len({len(vector.embedding) for vector in found}) > 1:
            raise self.endpoint.bad_reply("vectors that are empty or differ in size")
        return [[x / n for x in v.embedding] for v, n in zip(found, lengths, strict=True)]


class Chat:
    def __init__(self, local: Local, *, allow_remote: bool = False) -> None:
        self.endpoint = _named(local, "model", local.model, local.endpoint, allow_remote)
        self.name: str = local.model
        self._answer_tokens = min(2048, local.context_tokens // 4)
        free = local.context_tokens - self._answer_tokens - _INSTRUCTION_TOKENS
        self.room = int(free * _BYTES_PER_TOKEN)
        """How many bytes of material one request may hold."""

    def parts(self, lines: list[str]) -> Iterator[range]:
        """Runs of lines that fit one request each. A line that alone does not fit is in none."""
        start = used = 0
        for index, line in enumerate(lines):
            size = len(line.encode()) + 1
            if used + size > self.room:
                if index > start:
                    yield range(start, index)
                start, used = index + (size > self.room), 0
            used += size if size <= self.room else 0
        if start < len(lines):
            yield range(start, len(lines))

    def ask(self, instruction: str, material: str, shape: type[T]) -> T:
        """An answer in the given shape, to which the server is asked to hold the model."""
        schema = {"name": "answer", "schema": _inlined(msgspec.json.schema(shape))}
        request = {
            "model": self.name,
            "messages": [
                {"role": "system", "content": instruction},
                {"role": "user", "content": redact(material)},
            ],
            "response_format": {"type": "json_schema", "json_schema": schema},
            "temperature": 0,
            "max_tokens": self._answer_tokens,
        }
        if not (choices := self.endpoint.call("chat/completions", request, _Completion).choices):
            raise self.endpoint.bad_reply("no choices")
        # A model that the server does not constrain may think aloud first, or use a code fence.
        text = (choices[0].message.content or "").rpartition("</think>")[2]
        try:
            return msgspec.json.decode(text[text.find("{") : text.rfind("}") + 1], type=shape)
        except (msgspec.DecodeError, RecursionError):
            cut = choices[0].finish_reason == "length"
            raise Unusable(
                "answer-unusable",
                "The model's answer " + ("was cut off." if cut else "is not the JSON asked for."),
                hint="Try a larger model, or raise `local.context_tokens`.",
            ) from None
