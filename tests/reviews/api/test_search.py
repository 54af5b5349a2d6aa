from tests.support import acting, making, repositories, tracing


def test_a_search_is_masked_narrowed_paged_and_says_when_it_was_cut_short(api, owner, challenge):
    files = making.replication() | {
        "logs/train.log": b"Epoch done\r\n" * 150,
        "logs.md": f"The epoch key is {tracing.SECRET}".encode(),
    }
    search = f"revisions/{acting.submit(owner, challenge, files).latest.pk}/search/"

    everywhere = api.get(search, q="epoch")
    assert everywhere["is_cut_short"]
    assert {"at": "logs.md#L1", "text": "The epoch key is «masked»"} in everywhere["results"]
    in_folder = api.get(search, q="epoch", path="./logs/")
    assert (in_folder["is_cut_short"], in_folder["not_searched"], len(in_folder["results"])) == (
        False,
        [],
        100,
    )
    lines = [hit["at"] for hit in api.all(search, q="epoch", path="logs/train.log")]
    assert lines == [f"logs/train.log#L{number}" for number in range(1, 151)]
    assert api.all(search, q=tracing.SECRET[:12]) == []
    assert "no file or folder" in api.get(search, 404, q="epoch", path="log")["error"]["message"]
    api.get(search, 400, q="e")


def test_a_pdf_is_searched_when_it_is_named_and_otherwise_listed_as_not_searched(api, owner, challenge):
    files = making.replication() | {"articles/source.pdf": repositories.pdf("Title", "The boxes system")}
    search = f"revisions/{acting.submit(owner, challenge, files).latest.pk}/search/"
    everywhere = api.get(search, q="boxes system")
    assert (everywhere["results"], "articles/source.pdf" in everywhere["pdfs_not_searched"]) == ([], True)
    named = api.get(search, q="boxes system", path="articles")
    assert ([hit["at"] for hit in named["results"]], named["pdfs_not_searched"]) == (
        ["articles/source.pdf#page=2"],
        [],
    )
