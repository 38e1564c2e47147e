"""The recipes that users get when they give only their recordings."""

from pathlib import Path

from hmnet.errors import InputError
from hmnet.model.card import Card
from hmnet.model.loading import read_card
from hmnet.model.store import Store
from hmnet.text import guess_language
from hmnet_training.corpus.sources import scan_source
from hmnet_training.recipe import Recipe

_FOLDER = Path(__file__).with_name("recipes")


def recipe_for(
    speech: Path, name: str, models: Store, language: str | None, recipe: str | None, init: str | None, **words: object
) -> Recipe:
    """`recipe` is one of ours or a file; its speech and words give way to the user's."""
    start = read_card(models.locate(init)) if init else None
    starts_from_network = start is not None and start.scorer.kind == "network"
    if not recipe:
        recipe = "fine-tune" if starts_from_network else "gaussian"
    if recipe == "fine-tune" and not starts_from_network:
        raise InputError("the recipe fine-tune needs a network to start from, such as --init ja-neural")
    return Recipe.read(
        _path_of(recipe),
        name=name,
        language=language or _language_of(speech, start),
        init=init,
        speech={"train": [speech]},
        words={key: value for key, value in words.items() if value},
        share_vocabulary=False,
    )


def _path_of(recipe: str) -> Path:
    if recipe.lower().endswith(".toml"):
        return Path(recipe)
    known = {path.stem: path for path in sorted(_FOLDER.glob("*.toml"))}
    if recipe not in known:
        raise InputError(f"there is no recipe named {recipe!r}; give a .toml file, or one of {', '.join(known)}")
    return known[recipe]


def _language_of(speech: Path, start: Card | None) -> str:
    """Transcripts of phones alone are taken to be in the language of the model that training starts from."""
    utterances, _ = scan_source(speech)
    text = "".join(utterance.text for utterance in utterances)
    return start.language if start and not text else guess_language(text)
