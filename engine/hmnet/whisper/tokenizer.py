"""Between text and Whisper's tokens."""

import json
from collections.abc import Sequence
from pathlib import Path

import tiktoken

from hmnet.errors import ModelError

TOKENIZER_FILE = "tokenizer.json"
# GPT-2's rule for where a token must end.
_PIECES = r"'(?:[sdmt]|ll|ve|re)| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"


class Tokenizer:
    """Whisper's byte-pair encoding, and the commands that open and close a text."""

    def __init__(self, path: Path) -> None:
        described = json.loads(path.read_bytes())
        self._commands: dict[str, int] = {token["content"]: token["id"] for token in described["added_tokens"]}
        self.end = self._command("endoftext")
        to_bytes = _byte_table()
        vocabulary = described["model"]["vocab"].items()
        ranks = {text.translate(to_bytes).encode("latin-1"): token for text, token in vocabulary if token < self.end}
        self._encoding = tiktoken.Encoding("whisper", pat_str=_PIECES, mergeable_ranks=ranks, special_tokens={})

    def prompt(self, language: str) -> list[int]:
        return [self._command(name) for name in ("startoftranscript", language, "transcribe", "notimestamps")]

    def encode(self, text: str) -> list[int]:
        return self._encoding.encode_ordinary(text)

    def decode(self, tokens: Sequence[int]) -> str:
        """The bytes of an unfinished character are dropped."""
        return self._encoding.decode(tokens, errors="ignore")

    def is_mark(self, token: int) -> bool:
        """Tell whether a token is punctuation or a space."""
        text = self.decode([token]) if token < self.end else ""
        return bool(text) and not any(map(str.isalnum, text))

    def _command(self, name: str) -> int:
        if f"<|{name}|>" not in self._commands:
            raise ModelError(f"this Whisper has no token for {name!r}")
        return self._commands[f"<|{name}|>"]


def _byte_table() -> dict[int, int]:
    """The vocabulary writes bytes as Latin-1, except that those with no glyph become the characters from 256 on."""
    hidden = [byte for byte in range(256) if byte == ord(" ") or not chr(byte).isprintable()]
    return dict(enumerate(hidden, 256))
