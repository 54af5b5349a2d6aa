"""Time each refusal, start-up included, and measure its memory. Needs Linux.

uv run python -m benchmarks.limits
"""

import tempfile
from pathlib import Path

from benchmarks import oversized

for name, case in oversized.CASES.items():
    with tempfile.TemporaryDirectory() as folder:
        outcome = oversized.run(case, Path(folder))
    is_right = outcome.code == case.code and case.says in outcome.output
    problem = "" if is_right else f"  UNEXPECTED: {outcome.output[-500:]}"
    print(f"{name:<45} {outcome.seconds:5.1f} s {outcome.peak_bytes / 1e6:5.0f} MB{problem}", flush=True)
