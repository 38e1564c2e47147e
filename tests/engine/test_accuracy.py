"""A ceiling on each bundled model's error. The sentences are fixed: a model that fails here is mended, not excused."""

from rapidfuzz.distance import Levenshtein

from synthetic import RATE, say

SENTENCES = [
    "来週の会議は三階の部屋で行います",
    "駅から歩いて十分ぐらいかかります",
    "すみませんが、もう一度言っていただけますか",
    "昨日は雨が降っていたので家で映画を見ました",
    "この商品の在庫を確認してから折り返しお電話します",
    "新しい計画について皆さんの意見を聞かせてください",
    "週末は家族と一緒に山へ出かける予定です",
    "先月の売り上げは目標を少し下回りました",
    "熱があるので今日は早めに帰ってもいいですか",
    "その話は初めて聞いたけど本当なの",
    "図書館で借りた本を返すのを忘れていた",
    "政府は来年から制度を見直す方針を示した",
]
VOICES = [{"speed": 1.0, "half_tone": 0.0}, {"speed": 1.15, "half_tone": -4.0}]
CEILINGS = {"ja-neural": 7, "ja-hmnet": 27}  # character error in percent


def test_character_error_stays_under_its_ceiling(recognizer):
    characters = recognizer.model.writing.scoring_units
    errors = 0
    length = 0
    for number, sentence in enumerate(SENTENCES):
        text = recognizer.recognize(say(sentence, **VOICES[number % 2]), sample_rate=RATE).text
        errors += Levenshtein.distance(characters(sentence), characters(text))
        length += len(characters(sentence))
    assert 100 * errors / length <= CEILINGS[recognizer.name]
