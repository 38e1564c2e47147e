"""The recipe that users get when they give only their recordings."""

from pathlib import Path

from hmnet.errors import InputError
from hmnet.writing import guess_language
from hmnet_training.corpus.sources import read_source
from hmnet_training.recipe import Recipe

_DEFAULT = Path(__file__).with_name("default.toml")


def recipe_for(
    speech: Path, name: str, language: str | None, lexicon: Path | None, arpa: Path | None, text: Path | None
) -> Recipe:
    if arpa and text:
        raise InputError("give --lm or --text, not both")
    language = language or guess_language("".join(utterance.text for utterance in read_source(speech)))
    words = {"lexicon": lexicon, "arpa": arpa, "texts": [text] if text else []}
    return Recipe.read(_DEFAULT, name=name, language=language, speech={"train": [speech]}, words=words)
