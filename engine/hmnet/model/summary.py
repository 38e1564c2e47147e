"""What a list of models shows of each."""

from pathlib import Path

from pydantic import BaseModel

from hmnet.errors import ModelError


class Summary(BaseModel):
    name: str
    default: bool
    version: str = ""
    description: str = ""
    language: str = ""
    units: list[str] = []
    voices: list[str] = []
    download: str | None = None  # the Hugging Face repository that it needs
    accuracy: dict[str, float] = {}
    error: str | None = None


def summarize(folder: Path, default_model: str) -> Summary:
    from hmnet.model.loading import read_card  # the client has summaries too, but no numba

    summary = Summary(name=folder.name, default=folder.name == default_model)
    try:
        card = read_card(folder)
    except ModelError as error:
        return summary.model_copy(update={"error": str(error)})
    needed = card.scorer.pretrained if card.scorer.kind == "network" else None
    fields = card.model_dump(include={"description", "language", "accuracy"})
    fields |= {"version": card.version, "units": list(card.units), "voices": list(card.voices)}
    return summary.model_copy(update=fields | {"download": needed and needed.repository})
