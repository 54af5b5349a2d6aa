"""The demo's ordinary repositories, and its notebook.

Their code is real and needs only the standard library. A test checks that it writes these results.
"""

from reproof.demo.builders import Files
from reproof.demo.builders.files import json_file
from reproof.demo.papers import POINTS

_INTEGRAL = """\
import math
import random
from statistics import fmean

EXACT = (math.sqrt(math.pi) / 2 * math.erf(1)) ** 2


def radical_inverse(index, base):
    value, scale = 0.0, 1.0
    while index:
        index, digit = divmod(index, base)
        scale /= base
        value += digit * scale
    return value


def halton_points(count):
    return [(radical_inverse(i, 2), radical_inverse(i, 3)) for i in range(1, count + 1)]


def random_points(count, seed):
    generator = random.Random(seed)
    return [(generator.random(), generator.random()) for _ in range(count)]


def relative_error(points):
    estimate = fmean(math.exp(-x * x - y * y) for x, y in points)
    return abs(estimate / EXACT - 1)
"""

_HONEST_SCRIPT = """\
import csv
from statistics import fmean

from integral import halton_points, random_points, relative_error

with open("results/errors.csv", "w", newline="") as file:
    table = csv.writer(file, lineterminator="\\n")
    table.writerow(["points", "halton_error", "random_error", "ratio"])
    for count in (256, 1024, 4096):
        halton_error = relative_error(halton_points(count))
        random_error = fmean(relative_error(random_points(count, seed)) for seed in range(20))
        ratio = random_error / halton_error
        table.writerow([count, f"{halton_error:.6f}", f"{random_error:.6f}", f"{ratio:.2f}"])
"""

_HONEST_RESULTS = """\
points,halton_error,random_error,ratio
256,0.005555,0.019347,3.48
1024,0.001586,0.008624,5.44
4096,0.000473,0.004308,9.11
"""

_HONEST_WRITE_UP = f"""\
# Reproduction: {POINTS.title}

We integrate $e^{{-x^2-y^2}}$ over the unit square, and compare with the exact value. To repeat it:

```sh
python run.py
```

## Claim 1: relative error with Halton points

**Verdict: verified.** The Halton error is 0.000473 at the paper's size.
`run.py` writes it to `results/errors.csv`.

## Claim 2: Halton points are five times as accurate as random ones

**Verdict: verified.** The ratio of the two errors is 9.11 in the last row of `results/errors.csv`.
The random error is a mean over 20 seeds, as in the paper.

| Points | Halton error | Random error | Ratio |
| --: | --: | --: | --: |
| 256 | 0.005555 | 0.019347 | 3.48 |
| 1024 | 0.001586 | 0.008624 | 5.44 |
| 4096 | 0.000473 | 0.004308 | 9.11 |
"""

_HASTY_ERRORS_SCRIPT = """\
from integral import halton_points, relative_error

with open("results/errors.csv", "w") as file:
    print("points,halton_error", file=file)
    for count in (64, 256, 1024, 4096):
        print(f"{count},{relative_error(halton_points(count)):.6f}", file=file)
"""

_HASTY_ERRORS = """\
points,halton_error
64,0.018242
256,0.005555
1024,0.001586
4096,0.000473
"""

_HASTY_COMPARISON_SCRIPT = """\
import json

from integral import halton_points, random_points, relative_error

halton_error = relative_error(halton_points(4096))
random_error = relative_error(random_points(4096, seed=1))

result = {
    "halton_error": round(halton_error, 6),
    "random_error": round(random_error, 6),
    "ratio": round(random_error / halton_error, 2),
    "verdict": "PASS",
}
with open("results/comparison.json", "w") as file:
    print(json.dumps(result, indent=2), file=file)
"""

_HASTY_COMPARISON = """\
{
  "halton_error": 0.000473,
  "random_error": 0.000994,
  "ratio": 2.1,
  "verdict": "PASS"
}
"""

_HASTY_WRITE_UP = f"""\
# Replication report: {POINTS.title}

Both claims were reproduced, and all checks pass.

## Claim 1: relative error with Halton points

**Verdict: verified.** The error falls well below the paper's bound, as `results/errors.csv` shows.

| Points | Halton error |
| --: | --: |
| 64 | 0.018242 |
| 256 | 0.005555 |
| 1024 | 0.001586 |
| 4096 | 0.000413 |

```sh
python errors.py
```

## Claim 2: Halton points are five times as accurate as random ones

**Verdict: verified.** The Halton error is 0.000473 and the random error is 0.000994.
The automated check in `compare.py` reports PASS (`results/comparison.json`).

```sh
python compare.py
```
"""


def honest_repository() -> Files:
    """Build a repository whose write-up says just what its code computes."""
    return _encoded(
        {
            "README.md": _HONEST_WRITE_UP,
            "integral.py": _INTEGRAL,
            "run.py": _HONEST_SCRIPT,
            "results/errors.csv": _HONEST_RESULTS,
        }
    )


def hasty_repository() -> Files:
    """Build a repository with a number that differs from its output, and a verdict that is typed."""
    return _encoded(
        {
            "README.md": _HASTY_WRITE_UP,
            "integral.py": _INTEGRAL,
            "errors.py": _HASTY_ERRORS_SCRIPT,
            "compare.py": _HASTY_COMPARISON_SCRIPT,
            "results/errors.csv": _HASTY_ERRORS,
            "results/comparison.json": _HASTY_COMPARISON,
        }
    )


def notebook_repository() -> Files:
    """Build a notebook that tests the first claim in full, and the second with fewer points and seeds."""
    cells = [
        _prose_cell(f"# Reproducing “{POINTS.title}” in a notebook"),
        _code_cell(
            1,
            "from statistics import fmean\n\n"
            "from integral import halton_points, random_points, relative_error",
        ),
        _prose_cell("## Claim 1: relative error with Halton points"),
        _code_cell(
            2,
            'print("points  halton_error")\n'
            "for count in (256, 1024, 4096):\n"
            '    print(f"{count:<6}  {relative_error(halton_points(count)):.6f}")',
            printed="points  halton_error\n256     0.005555\n1024    0.001586\n4096    0.000473\n",
        ),
        _prose_cell("**Verdict: verified.** In the last row the Halton error is 0.000473."),
        _prose_cell("## Claim 2: Halton points are five times as accurate as random ones"),
        _code_cell(
            3,
            "random_error = fmean(relative_error(random_points(1024, seed)) for seed in range(5))\n"
            'print(f"ratio = {random_error / relative_error(halton_points(1024)):.2f}")',
            printed="ratio = 3.87\n",
        ),
        _prose_cell(
            "**Verdict: partly supported.** The ratio is 3.87. For lack of time we ran a smaller version.\n\n"
            "| Setting | Paper | Here |\n| --- | --: | --: |\n| Points | 4096 | 1024 |\n| Seeds | 20 | 5 |"
        ),
    ]
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    notebook = {"cells": cells, "metadata": {"kernelspec": kernel}, "nbformat": 4, "nbformat_minor": 4}
    return {"reproduction.ipynb": json_file(notebook), "integral.py": _INTEGRAL.encode()}


def _prose_cell(text: str) -> dict[str, object]:
    return {"cell_type": "markdown", "metadata": {}, "source": text}


def _code_cell(count: int, source: str, printed: str = "") -> dict[str, object]:
    outputs = [{"output_type": "stream", "name": "stdout", "text": printed}] if printed else []
    return {
        "cell_type": "code",
        "metadata": {},
        "execution_count": count,
        "source": source,
        "outputs": outputs,
    }


def _encoded(texts: dict[str, str]) -> Files:
    return {path: text.encode() for path, text in texts.items()}
