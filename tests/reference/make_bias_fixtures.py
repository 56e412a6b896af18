"""Writes tests/data/masks/bias.json: what PyTorch and transformers compute under an additive mask with a bias."""

import json
from pathlib import Path

import numpy as np
import torch
from transformers import AutoModelForCausalLM

SOURCE_DIRECTORY = Path(__file__).resolve().parents[2]
DATA_DIRECTORY = SOURCE_DIRECTORY / "tests/data/masks"


def compute_weights_by_method(scores: torch.Tensor, mask: torch.Tensor) -> dict[str, list[list[float]]]:
    """Each masking method, with a fill of -2 where it takes one. `exact` is the plain softmax(scores + mask)."""
    keep = mask > -torch.inf
    biased = scores + mask.masked_fill(~keep, 0)
    after = biased.softmax(-1) * keep
    weights = {
        "exact": (scores + mask).softmax(-1),
        "fill": biased.masked_fill(~keep, -2).softmax(-1),
        "add": (biased + torch.where(keep, 0.0, -2.0)).softmax(-1),
        "multiply": (biased * keep).softmax(-1),
        "after": after,
        "after-renormalize": after / after.sum(-1, keepdim=True),
    }
    return {method: values.tolist() for method, values in weights.items()}


def run_builtin_model(token_count: int, window: int, slope: float) -> dict[str, object]:
    """ALiBi in a window. Past 64 tokens, the forward pass skips a whole word of hidden keys."""
    model = AutoModelForCausalLM.from_pretrained(
        SOURCE_DIRECTORY / "resources/models/builtin", attn_implementation="eager"
    )
    ids = torch.randint(model.config.vocab_size, (1, token_count))
    distance = torch.arange(token_count)[:, None] - torch.arange(token_count)
    mask = (-slope * distance).masked_fill((distance < 0) | (distance >= window), -torch.inf)
    output = model(ids, attention_mask=mask[None, None], output_attentions=True, use_cache=False)
    return {
        "ids": ids[0].tolist(),
        "window": window,
        "slope": slope,
        "first_logits_of_last_row": output.logits[0, -1, :32].tolist(),
        "last_row_of_layer_3_head_1": output.attentions[3][0, 1, -1].tolist(),
    }


def main() -> None:
    torch.manual_seed(0)
    torch.set_grad_enabled(False)
    scores = torch.randn(6, 6)
    fixture = {
        "scores": scores.tolist(),
        "weights": compute_weights_by_method(scores, torch.tensor(np.load(DATA_DIRECTORY / "alibi-mask.npy"))),
        "model": run_builtin_model(token_count=100, window=8, slope=0.5),
    }
    (DATA_DIRECTORY / "bias.json").write_text(json.dumps(fixture) + "\n")


if __name__ == "__main__":
    main()
