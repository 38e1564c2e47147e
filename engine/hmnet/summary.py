"""What a list of models shows of each. The client shares this type."""

from pydantic import BaseModel


class Summary(BaseModel):
    """A model, or the reason why it cannot be used."""

    name: str
    default: bool
    version: str = ""
    description: str = ""
    language: str = ""  # the first of `languages`
    languages: list[str] = []
    units: list[str] = []
    voices: list[str] = []
    download: str | None = None  # the Hugging Face repository that it needs
    accuracy: dict[str, float] = {}
    error: str | None = None
