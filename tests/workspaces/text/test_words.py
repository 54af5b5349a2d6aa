from workspaces.text import words
from workspaces.text.words import Tokeniser, index_words


def test_words_are_stemmed_and_references_follow_them():
    assert index_words("The Tables recovered loss; see Thm. 4.1, not stable 2") == [
        *("table", "recover", "loss", "see", "thm", "4.1", "stable"),
        "the#4.1",
    ]


def test_a_tokeniser_reads_each_chunk_once():
    read = []
    tokeniser = Tokeniser(lambda chunk: read.append(chunk) or chunk.split("-"))
    assert list(tokeniser.words("a-b c\na-b")) == ["a", "b", "c", "a", "b"]
    assert read == ["a-b", "c"]


def test_a_tokeniser_keeps_neither_long_chunks_nor_too_many(monkeypatch):
    monkeypatch.setattr(words, "_MAX_CHUNKS_KEPT", 3)
    tokeniser = Tokeniser(lambda chunk: [chunk])
    chunks = ["a", "b", "c", "d", "x" * 1000]
    assert list(tokeniser.words(" ".join(chunks))) == chunks
    assert list(tokeniser) == ["d"]
