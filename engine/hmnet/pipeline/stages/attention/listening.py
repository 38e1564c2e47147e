"""Running Whisper on what the first pass took for speech."""

from collections.abc import Iterator, Sequence
from math import inf

import numpy as np
import soxr

from hmnet.model.model import Model
from hmnet.pipeline.finished import FinishedSegment
from hmnet.pipeline.stages.attention.reading import read_candidates
from hmnet.pipeline.stages.attention.spans import Candidate, Span, compare, with_first_pass_in
from hmnet.results import Word
from hmnet.search.lattice import NO_WORD
from hmnet.whisper.shape import LONGEST_CLIP, SAMPLE_RATE

_MARGIN = 0.3  # seconds around the first pass's words, in which it may have missed some
_CUT_BEYOND = 14  # seconds; attention's cost grows with the square of a clip's length
_SKIPPED_PHONES = 16  # about a second of speech
_CENTRALITY = 0.05  # seconds of pause that it is worth to cut one second further from the nearer end of a clip


def listen(segment: FinishedSegment) -> list[Span]:
    """Return the words of both passes, and the decoder's preference wherever they differ."""
    words = segment.result.words
    first = _first_pass_candidates(segment)

    def listen_to(part: slice) -> list[Span]:
        return _listen_to_clip(segment, first[part], *_times(words, part))

    spans = []
    for clip in clips(words, 0, len(words)):
        stop = clip.start
        for span in listen_to(clip):
            part = slice(stop, stop + len(span.first))
            stop = part.stop
            spans += listen_to(part) if part != clip and _is_skipped(span) else [span]
    return spans


def warm_up(model: Model) -> None:
    """Run Whisper once and open the dictionaries, so that the first segment waits for neither."""
    assert model.whisper is not None
    model.whisper.encode(np.zeros(0, np.float32), model.card.language).log_odds("1", [""])
    for in_language in map(model.in_language, model.card.languages):
        lexicon = in_language.decoding_networks["words"].lexicon
        word = lexicon.term(lexicon.term_count - 1).text
        read_candidates(word, in_language)
        lexicon.entries_written(word)


def clips(words: Sequence[Word], first: int, stop: int) -> Iterator[slice]:
    """Cut a long run of words at its longest pauses."""
    start = words[first].start
    end = words[stop - 1].end
    if end - start <= _CUT_BEYOND or stop - first == 1:
        yield slice(first, stop)
        return

    def merit(cut: int) -> float:
        pause = words[cut].start - words[cut - 1].end
        return pause + _CENTRALITY * min(words[cut - 1].end - start, end - words[cut].start)

    cut = max(range(first + 1, stop), key=merit)
    yield from clips(words, first, cut)
    yield from clips(words, cut, stop)


def _is_skipped(span: Span) -> bool:
    """Whisper sometimes leaves a clause out, and then writes it well if it hears that clause alone."""
    first, second = (
        sum(len(entry.phones) for word in words if word.term.kind != "filler" for entry in word.entries[:1])
        for words in (span.first, span.second)
    )
    return first - 2 * second >= _SKIPPED_PHONES


def _times(words: Sequence[Word], part: slice) -> tuple[float, float]:
    """Give the words their margin, as far as the middle of the pause before the next clip."""
    start = words[part.start].start
    end = words[part.stop - 1].end
    earliest = (words[part.start - 1].end + start) / 2 if part.start else -inf
    latest = (end + words[part.stop].start) / 2 if part.stop < len(words) else inf
    return max(start - _MARGIN, earliest), min(end + _MARGIN, latest)


def _first_pass_candidates(segment: FinishedSegment) -> list[Candidate]:
    labels = [step.label for step in segment.lattice.best_path() if step.label != NO_WORD]
    entries = map(segment.task.language_model.entry, labels)
    pairs = zip(entries, segment.result.words, strict=True)
    return [Candidate([entry], entry.term, word.confidence) for entry, word in pairs]


def _listen_to_clip(segment: FinishedSegment, first: list[Candidate], start: float, end: float) -> list[Span]:
    model = segment.task.model  # that of the segment's language
    separator = model.writing.separator
    assert segment.audio is not None
    assert model.whisper is not None
    if end - start >= LONGEST_CLIP:  # one word, such as a hum
        return compare(first, first, separator)
    excerpt = segment.audio.between(start, end)
    samples = excerpt.samples
    if excerpt.sample_rate != SAMPLE_RATE:
        samples = soxr.resample(samples, excerpt.sample_rate, SAMPLE_RATE)
    clip = model.whisper.encode(samples, model.card.language)

    def text_of(words: Sequence[Candidate]) -> str:
        """In a language with spaces, Whisper writes one before every word, the first too."""
        return (separator + model.writing.text_of([word.term for word in words])).rstrip()

    second = read_candidates(clip.transcribe(text_of(first)), model, segment.task.options.words)
    spans = compare(first, second, separator)
    disputed = [span for span in spans if not span.agreed]
    if disputed:
        variants = [text_of(with_first_pass_in(span, spans)) for span in disputed]
        for span, log_odds in zip(disputed, clip.log_odds(text_of(second), variants), strict=True):
            span.log_odds = log_odds
    return spans
