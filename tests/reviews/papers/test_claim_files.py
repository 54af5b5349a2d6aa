import json

import pytest

from reviews.papers.claims_file import read_claims
from reviews.sheets.files import SheetError

TEXTS = ("First, with ε.", "Second.")
OBJECTS = [{"text": text, "status": "unverified"} for text in TEXTS]


def read(content):
    data = content if isinstance(content, str) else json.dumps(content)
    return [(paper.ids, paper.title, paper.claims) for paper in read_claims(data.encode())]


@pytest.mark.parametrize(
    ("content", "ids", "title"),
    [
        ({"P1": OBJECTS}, ("P1",), ""),
        (OBJECTS, (), ""),
        (
            [{"orid": "P1", "arxiv": "2601.00001", "title": "T", "current_claims": TEXTS}],
            ("P1", "2601.00001"),
            "T",
        ),
        ({"papers": [{"orid": "P1", "pid": "7", "title": "T"}], "claims": {"P1": OBJECTS}}, ("P1", "7"), "T"),
        ('paper,title,text\nP1,T,"First, with ε."\np1,,Second.\n', ("P1",), "T"),
        ("Paper ID;Claim;Claim text\nP1;2;Second.\n\nP1;1;First, with ε.\n", ("P1",), ""),
        ('My list\npaper\tclaim\nP1\t"First,\nwith ε."\nP1\tSecond.\n', ("P1",), ""),
        ('text\n"First, with ε."\nSecond.\n', (), ""),
    ],
)
def test_each_shape(content, ids, title):
    assert read(content) == [(ids, title, TEXTS)]


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        ('{"P1": [\n"a",,]}', "Line 2: this is not valid JSON"),
        ('{"P1": ["a"], "P1": ["b"]}', "“P1” occurs twice"),
        ({"P1": ["a", "a"]}, "Paper P1: claim 2 repeats claim 1"),
        ({"P1": [{"status": "x"}]}, "claim 1 has no text"),
        ({"P1": ["a" * 5001]}, "longer than 5,000"),
        ({"team/space": {"overall": "good"}}, "not a claim list"),
        ([], "no claims"),
        ("paper,position,text\nP1,1,a\nP1,1,b\n", "Row 3: position 1 is used twice"),
        ("paper,position,text\nP1,1,a\nP1,3,b\n", "Row 3: position 3 is given, but 2 is not"),
        ("paper,text\nP1,a\n,b\n", "Row 3: the paper is not named"),
        ("paper,claim\nP1,1\nP1,2\n", "numbers, not texts"),
        ("id,paper,claim,comparator,threshold\na,P1,1,<=,1\n", "a file of anchors"),
        ("paper,position,text\np,1,One.\np,,Two.", "Row 3: the position is empty"),
        ("paper,position,text\np,1.5,One.", "“1.5” is not a claim's position"),
    ],
)
def test_problems_name_their_cause(content, problem):
    with pytest.raises(SheetError, match=problem):
        read(content)


def test_a_talk_and_its_poster_stay_two_papers_though_they_share_an_arxiv_id():
    listed = [{"orid": orid, "alphaxiv": "2601.00010", "claims": [orid]} for orid in ("71000", "Ab3dEf7hIj")]
    papers = read_claims(json.dumps(listed).encode())
    assert [paper.ids for paper in papers] == [("71000",), ("Ab3dEf7hIj", "2601.00010")]


@pytest.mark.parametrize("second", ["2E+00", "2,00E+00", "２", "Claim 02"])
def test_positions_are_read_as_spreadsheets_show_them(second):
    (paper,) = read_claims(f"paper;position;text\np;{second};Later.\np;1;Sooner.".encode())
    assert paper.claims == ("Sooner.", "Later.")


def test_colour_codes_in_json_are_no_part_of_a_claim():
    [paper] = read_claims(rb'{"wave01": ["\u001b[32mIt is small.\u001b[0m"]}')
    assert paper.claims == ("It is small.",)
