"""Writes tests/data/pandas_tables.json: tables as pandas writes them, with the labels and numbers that they hold."""

import csv
import json
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

OUTPUT_PATH = Path(__file__).parents[1] / "data" / "pandas_tables.json"

LABEL_SETS = [
    ["[CLS]", "##ing", "#", "[SEP]"],
    ["[", "1", "]", "total"],
    ['"', ",", ";", '"'],
    [" cat", "\n", " ", "\t"],
    ["1", "nan", "True", "1990"],
    ["...", "-", "=", "|"],
    ["Ġthe", "猫", "a b", "sum"],
]

# Each writer, and whether its output preserves whitespace in labels.
WRITERS: dict[str, tuple[Callable[[pd.DataFrame], str], bool]] = {
    "csv": (lambda frame: frame.to_csv(lineterminator="\n"), True),
    "tsv": (lambda frame: frame.to_csv(sep="\t", lineterminator="\r\n"), True),
    "decimal comma": (lambda frame: frame.to_csv(sep=";", decimal=",", lineterminator="\n"), True),
    "quoted": (lambda frame: frame.to_csv(quoting=csv.QUOTE_ALL, index_label="token", lineterminator="\n"), True),
    "print": (lambda frame: frame.to_string(), False),
    "print with named axes": (lambda frame: frame.rename_axis(index="query", columns="key").to_string(), False),
}


def create_cases() -> list[dict[str, object]]:
    generator = np.random.default_rng(0)
    cases: list[dict[str, object]] = []
    for index, labels in enumerate(LABEL_SETS):
        size = len(labels)
        numbers = np.tri(size, dtype=int) if index % 2 else generator.normal(size=(size, size)).round(2)
        frame = pd.DataFrame(numbers, index=labels, columns=labels)
        for name, (write, keeps_whitespace) in WRITERS.items():
            keeps_labels = keeps_whitespace or all(label == label.strip() for label in labels)
            cases.append(
                {
                    "name": f"{name} {index}",
                    "text": write(frame),
                    "labels": labels if keeps_labels else None,
                    "numbers": numbers.tolist(),
                }
            )
    return cases


if __name__ == "__main__":
    lines = [json.dumps(case, ensure_ascii=False) for case in create_cases()]
    OUTPUT_PATH.write_text('{"cases": [\n' + ",\n".join(lines) + "\n]}\n", encoding="utf-8")
