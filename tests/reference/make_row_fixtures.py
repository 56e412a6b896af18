"""Writes tests/data/reference/rows.json: token ablations, and one cell and one row in every head, from transformers.

Run it in the environment of tests/reference-requirements.txt.
"""

import torch
import transformers
from common import ablate_tokens, run_model
from make_fixtures import ROOT, load_model, write_fixture

TEXT = (
    "Mary found a red ball. Then she gave the ball to Tom. Ben had a blue cup and Zoe had a golden key. "
    "The cup was blue. Once upon a time, there was a girl named Mia. She went to the park and found a kite. "
    "When Mary and John went to the store, John gave a shiny ring to"
)
KEY = 3
# Each mask and row lets the passes skip another part of the work.
CASES = [("tril", -1), ("tril", 40), ("window(20)", 65), ("prefix(3)", 1), ("none", 30), ("triu", 10)]


def make_row_case(model, ids, mask, row):
    row_weights = torch.stack(run_model(model, ids, mask).attentions)[:, 0, :, row]  # layers × heads × keys
    return {
        "mask": mask,
        "row": row,
        "ablation": ablate_tokens(model, ids, mask, row),
        "cell_weights": row_weights[..., KEY],
        "mean_rows": row_weights.mean(1),
    }


def main():
    torch.set_grad_enabled(False)
    directory = ROOT / "resources/models/builtin"
    model = load_model(directory)
    ids = transformers.AutoTokenizer.from_pretrained(directory)(TEXT).input_ids
    cases = [make_row_case(model, ids, mask, row % len(ids)) for mask, row in CASES]
    write_fixture("rows.json", {"text": TEXT, "ids": ids, "key": KEY, "cases": cases})


if __name__ == "__main__":
    main()
