"""Summarising a model's folder for a list of models."""

from pathlib import Path

from hmnet.errors import ModelError
from hmnet.model.card import Network
from hmnet.model.loading import check_files, read_card
from hmnet.summary import Summary


def summarize(folder: Path, default_model: str) -> Summary:
    """A model that is damaged is listed too, with its error."""
    is_default = folder.name == default_model
    try:
        card = read_card(folder)
        check_files(folder, card)
    except ModelError as error:
        return Summary(name=folder.name, default=is_default, error=str(error))
    pretrained = card.attention or (card.scorer.pretrained if isinstance(card.scorer, Network) else None)
    return Summary(
        name=folder.name,
        default=is_default,
        version=card.version,
        description=card.description,
        language=card.language,
        languages=card.languages,
        units=list(card.units),
        voices=list(card.voices),
        download=pretrained.repository if pretrained else None,
        accuracy=card.accuracy,
    )
