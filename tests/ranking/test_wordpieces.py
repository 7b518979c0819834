from pumice.ranking.wordpieces import Vocabulary


def test_searching_the_vocabulary_agrees_with_parsing_it():
    pieces = ["▁the", "▁walrus", "ing", '"', "\\", '":', '",', "},", "é", "0", "<unk>", "\r", "给"]
    parsed = Vocabulary()
    for _ in range(1000):
        parsed.id_of("a")

    found = [Vocabulary().id_of(piece) for piece in pieces]

    assert found == [parsed.id_of(piece) for piece in pieces]
    assert found[:2] == [278, None]
