"""The tables of a recipe that describe its vocabularies."""

import re
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AliasChoices, Field, field_validator, model_validator

from hmnet.model.card import Strict
from hmnet.text.terms import Kind

NgramKind = Literal["kneser-ney", "class"]
Rewrites = tuple[tuple[re.Pattern[str], str], ...]  # regular expressions, each with its replacement
Weight = Annotated[float, Field(gt=0, lt=1)]  # a fixed share of the mixture


class WrittenText(Strict):
    """Files of sentences, one on each line, that make one n-gram of the mixture."""

    files: tuple[Path, ...] = Field(min_length=1)
    share: float = Field(1, gt=0, le=1)  # of the lines
    held_out: int = Field(0, ge=0)  # so many of the other lines join dev
    repeats: bool = False  # count a line each time that it comes, as suits conversation
    rewrites: Rewrites = ()  # if there are any, only the lines that they change are used
    weight: Weight | None = None  # otherwise it is fitted on dev


class GeneratedText(Strict):
    """Sentences drawn from templates, in which `{name}` is a slot or a class, and `{1-12}` a number."""

    templates: tuple[str, ...] = Field(min_length=1)
    count: int = Field(ge=1, le=10_000_000)
    weight: Weight


class WordClass(Strict):
    """Words that can take each other's places, such as surnames."""

    example: str  # what follows a member is read as it would be after this word
    words: dict[str, tuple[str, ...]] = Field({})  # each with its readings
    file: Path | None = None  # a table with the columns word, reading, kind and perhaps count
    kinds: tuple[str, ...] = ()  # the rows of the table to take
    rewrites: Rewrites = ()  # for a word and its reading, with a space between them
    known_only: bool = False  # take only the words that `least_frequency` brings
    term_kind: Kind = "word"


class Words(Strict):
    """Where the lexicon and the n-gram of words come from."""

    lexicon: Path | None = None
    rules: Path | None = None  # letter-to-sound, for words that no lexicon has
    linear: bool = False  # each word has only its usual pronunciation
    arpa: Path | None = None  # used as it is, instead of estimating
    borrowed: str = ""  # a published model whose vocabulary is used as it is
    acoustics_of: str = ""  # a published model, of which only the words are made anew
    dev: tuple[Path, ...] = ()  # more held-out speech, whose transcripts help to weigh the texts
    texts: tuple[WrittenText, ...] = ()  # a path alone stands for the whole of one file
    transcript_weight: Weight | None = None  # for the training transcripts, beside the share that dev gives them
    in_bulk: bool = False  # read the texts several times faster, with fewer of the rules that need context
    run_together: float = Field(0, ge=0, lt=1)  # the chance that a sentence is joined to the next
    generated: tuple[GeneratedText, ...] = ()
    slots: dict[str, Annotated[tuple[str, ...], Field(min_length=1)]] = Field({})  # templates, by name
    classes: dict[str, WordClass] = Field({})
    least_frequency: float | None = Field(None, gt=0)  # also take the words of `wordfreq` that are this frequent
    excluded: re.Pattern[str] | None = None  # words that match it stay out of the lexicon
    usual_spellings: dict[str, str] = Field({})  # the spelling that takes each word's place, in every text
    other_readings: dict[str, tuple[str, ...]] = Field({})  # more ways to say words of the lexicon
    spelling: bool = Field(False, validation_alias=AliasChoices("spelling", "lessons"))  # see `spelling_text`
    spelling_weight: Weight = 0.15
    kind: NgramKind = "kneser-ney"
    order: int = Field(3, ge=1, le=8)
    size: int = Field(1_000_000, ge=0)  # n-grams besides the unigrams

    @field_validator("texts", mode="before")
    @classmethod
    def _with_tables_for_paths(cls, texts: object) -> object:
        if not isinstance(texts, list | tuple):
            return texts
        return [{"files": [text]} if isinstance(text, str | Path) else text for text in texts]

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if self.arpa and self.texts:
            raise ValueError("give an ARPA file (--lm) or more text (--text), not both")
        return self

    @model_validator(mode="after")
    def _leaves_weight_to_fit(self) -> Self:
        fixed = [self.transcript_weight or 0]
        fixed += [text.weight or 0 for text in self.texts]
        fixed += [text.weight for text in self.generated]
        if self.spelling:
            fixed.append(self.spelling_weight)
        if sum(fixed) >= 1:
            raise ValueError("the weights of the texts must add up to less than 1")
        return self


class PhoneLoop(Strict):
    """The n-gram of phones."""

    kind: Literal["kneser-ney", "pairs"] = "kneser-ney"  # with "pairs", any pair that the transcripts have may follow
    order: int = Field(2, ge=1, le=8)
    size: int = Field(50_000, ge=0)
