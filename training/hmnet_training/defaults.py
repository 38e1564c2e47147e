"""The recipes that users get when they give only their recordings."""

from pathlib import Path

from hmnet.errors import InputError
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
    recipe = recipe or ("fine-tune" if start and start.scorer.kind == "network" else "gaussian")
    known = {path.stem: path for path in sorted(_FOLDER.glob("*.toml"))}
    if recipe not in known and not recipe.lower().endswith(".toml"):
        raise InputError(f"there is no recipe named {recipe!r}; give a .toml file, or one of {', '.join(known)}")
    if recipe == "fine-tune" and not (start and start.scorer.kind == "network"):
        raise InputError("the recipe fine-tune needs a network to start from, such as --init ja-neural")
    if not language:
        utterances = scan_source(speech)[0]
        text = "".join(utterance.text for utterance in utterances)
        language = guess_language(text) if text or not start else start.language
    given = {key: value for key, value in words.items() if value}
    path = known.get(recipe, Path(recipe))
    return Recipe.read(
        path, name=name, language=language, init=init, speech={"train": [speech]}, words=given, share_vocabulary=False
    )
