"""Where models are found: a folder of the user's, and then the bundled ones."""

import os
import re
from pathlib import Path

from hmnet.errors import UnknownModelError
from hmnet.text.choosing import choose_language

CARD_FILE = "model.json"
SHARED_FOLDER = "_shared"  # files that several models use
DEFAULT_MODEL = "ja-en-neural"
ALIGNING_MODEL = "ja-hmnet"
_ALIGNING_MODELS = {"ja": ALIGNING_MODEL, "en": "en-neural"}
ADAPTING_MODEL = "ja-hmnet"
NAME_PATTERN = r"[A-Za-z0-9][A-Za-z0-9._-]{0,99}"

_PACKAGE = Path(__file__).resolve().parents[1]
BUNDLED = _PACKAGE.parents[1] / "models" if _PACKAGE.parent.name == "engine" else _PACKAGE.parent / "hmnet_models"


def file_name(part: str, checksum: str) -> str:
    """Names follow contents, so a new version is written beside the old one and takes over with its card."""
    return f"{part}-{checksum[:16]}.safetensors"


def default_model() -> str:
    return os.environ.get("HMNET_DEFAULT_MODEL") or DEFAULT_MODEL


def aligning_model(transcript: str, language: str) -> str:
    """Return the bundled model that aligns a text when none is named."""
    if language == "auto":
        language = choose_language(transcript, list(_ALIGNING_MODELS))
    return _ALIGNING_MODELS.get(language, ALIGNING_MODEL)


class Store:
    """The user's folder of models, in front of the bundled ones."""

    def __init__(self, folder: str | os.PathLike[str] | None = None) -> None:
        self.folder = Path(folder or os.environ.get("HMNET_MODELS") or "models")

    def folders(self) -> dict[str, Path]:
        """Return every model's folder by its name."""
        found = {}
        for root in (BUNDLED, self.folder):
            for card in root.glob(f"*/{CARD_FILE}"):
                if re.fullmatch(NAME_PATTERN, card.parent.name):
                    found[card.parent.name] = card.parent
        return dict(sorted(found.items()))

    def find(self, name: str) -> Path:
        """Return the folder of a name. Paths are never followed, so the name may come from a request."""
        if re.fullmatch(NAME_PATTERN, name):
            for root in (self.folder, BUNDLED):
                if (root / name / CARD_FILE).is_file():
                    return root / name
        raise UnknownModelError(f"there is no model named {name[:100]!r}; choose from {', '.join(self.folders())}")

    def locate(self, model: str | os.PathLike[str]) -> Path:
        """Return the folder of a name, or of a path to a model."""
        return Path(model) if Path(model, CARD_FILE).is_file() else self.find(os.fspath(model))
