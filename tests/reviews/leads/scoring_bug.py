"""A work whose scorer has faults, and leads about them."""

from reviews.assistant import lead_filing
from reviews.leads import answers
from reviews.models import Case
from tests.support import making

SCORER = """import json

def score(predictions, answers):
    correct = sum(p in a for p, a in zip(predictions, answers))
    return correct / len(predictions)

def load(path):
    rows = json.load(open(path))
    return [row for row in rows if row["finished"]]
"""
FILES = making.replication() | {"code/score.py": SCORER.encode()}
EMPTY = "The scorer counts an empty prediction as correct, which inflates the accuracy."
EMPTY_AGAIN = "Empty predictions are scored as correct, so accuracy is inflated."
DROPPED = "Unfinished runs are dropped before averaging."
SUBSTRING = {"at": "code/score.py", "quote": "sum(p in a for p, a in zip(predictions, answers))"}
FILTER = {"at": "code/score.py", "quote": 'if row["finished"]'}


def file_lead(user, case, text=EMPTY, quotation=SUBSTRING, model="reader-1"):
    return lead_filing.file_lead(user, Case.objects.get(pk=case.pk), model, text, [quotation])


def answer(user, case, lead, value):
    return answers.answer_lead(user, Case.objects.get(pk=case.pk), lead.id, value)
