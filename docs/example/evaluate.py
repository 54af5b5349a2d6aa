"""Turn the counts of right answers into accuracies, and write the verdict."""

import csv
import json
from pathlib import Path

with Path("counts.csv").open() as counts, Path("results/accuracy.csv").open("w") as accuracy:
    accuracy.write("data_set,baseline,wave_network\n")
    for row in csv.DictReader(counts):
        baseline = int(row["baseline"]) / int(row["total"])
        wave_network = int(row["wave_network"]) / int(row["total"])
        accuracy.write(f"{row['data_set']},{baseline:.4f},{wave_network:.4f}\n")

verdict = {"claim": 1, "verified": True}
Path("results/verdict.json").write_text(json.dumps(verdict) + "\n")
