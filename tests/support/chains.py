"""A repository whose one number can be followed to its result file and its script."""

README = """# Reproduction report

## Claim 1: accuracy is high

The accuracy is 0.91274.

**Verdict: verified**
"""
SCRIPT = """import json
accuracy = evaluate()
json.dump({"accuracy": accuracy}, open("results.json", "w"))
"""


def followed(readme=README):
    files = {"README.md": readme, "train.py": SCRIPT, "results.json": '{"accuracy": 0.912741}'}
    return {path: text.encode() for path, text in files.items()}
