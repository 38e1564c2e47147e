"""What a model with a second pass takes: the time to load it, its memory, and how late a stream's final comes."""

import resource
import time
from collections.abc import Iterator
from itertools import islice

import numpy as np

import hmnet
from common import RATE, parser, row, table
from hmnet.results import Final
from hmnet_training.evaluation.evaluate import load_trial
from whisper_sets import recordings

_PIECE = RATE // 10
_SILENCE_AFTER = 2 * RATE
_SENTENCE_SECONDS = (4.5, 5.5)


def is_of_wanted_length(recognizer: hmnet.Recognizer, samples: np.ndarray) -> bool:
    segments = recognizer.recognize(samples, sample_rate=RATE, jobs=1, effort="fast").segments
    shortest, longest = _SENTENCE_SECONDS
    return len(segments) == 1 and shortest <= segments[0].end - segments[0].start <= longest


def final_delays(recognizer: hmnet.Recognizer, samples: np.ndarray) -> Iterator[float]:
    """Yield the CPU seconds from the piece of audio that ends a segment to its final."""
    stream = recognizer.stream(RATE)
    padded = np.pad(samples, (0, _SILENCE_AFTER))
    for start in range(0, len(padded), _PIECE):
        started = time.process_time()
        events = stream.feed(padded[start : start + _PIECE])
        if any(isinstance(event, Final) for event in events):
            yield time.process_time() - started


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--model", default="turbo")
    arguments.add_argument("--sentences", type=int, default=5)
    args = arguments.parse_args()

    started = time.process_time()
    recognizer = hmnet.load(args.model)
    recognizer.warm_up()
    loading = time.process_time() - started

    sentences = (load_trial(utterance).samples for utterance in recordings(args.corpora, "test", "sentence"))
    wanted = list(islice((each for each in sentences if is_of_wanted_length(recognizer, each)), args.sentences))
    delays = [delay for samples in wanted for delay in final_delays(recognizer, samples)]
    gigabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9

    table(f"{len(wanted)} sentences", ["Model", "Loading, s", "Peak memory, GB", "Final, median s", "Final, most s"])
    row(args.model, loading, gigabytes, float(np.median(delays)), max(delays))


if __name__ == "__main__":
    main()
