"""Choosing the phones that get a second version for the ends of words."""

from collections import Counter
from pathlib import Path

from hmnet.lm.word_ends import WORD_END
from hmnet.model.card import MAX_PHONES
from hmnet_training.corpus.shards import Corpus, load_clips
from hmnet_training.jobs import each, total

_LEAST_USES = 10  # of each version


def with_word_ends(corpus: Corpus) -> Corpus:
    uses, candidates = total(each(_count_uses, corpus.shards)), Counter[str]()
    for phone in corpus.phones:
        if (fewer := min(uses[phone], uses[phone + WORD_END])) >= _LEAST_USES:
            candidates[phone + WORD_END] = fewer
    chosen = sorted(phone for phone, _ in candidates.most_common(MAX_PHONES - len(corpus.phones)))
    return corpus._replace(phones=(*corpus.phones, *chosen))


def _count_uses(shard: Path) -> Counter[str]:
    words = (variants[0].phones for clip in load_clips(shard) if clip.utterance.text for variants in clip.words)
    return Counter(phone for *first, last in words for phone in (*first, last + WORD_END))
