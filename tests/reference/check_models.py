"""Compares Maskscope with transformers (eager, float32) and tokenizers on published models, which it downloads."""

import random
import sys

import tokenizers
import torch
import transformers
from common import (
    MASKS,
    TOKENIZER_EDGE_CASES,
    ablate_tokens,
    generate_greedy,
    run_maskscope,
    run_maskscope_json,
    run_model,
)

MODELS = ["distilbert/distilgpt2", "openai-community/gpt2", "HuggingFaceTB/SmolLM2-135M-Instruct"]
TEXT = "The lighthouse keeper climbed the stairs, lit the lamp, and wrote in her log that the"


def check_tokens(program, name, directory):
    tokenizer = tokenizers.Tokenizer.from_file(f"{directory}/tokenizer.json")
    characters = "".join(TOKENIZER_EDGE_CASES)
    shuffled = ["".join(random.choices(characters, k=300)) for _ in range(4)]
    for text in ["".join(TOKENIZER_EDGE_CASES[:8]), " ".join(TOKENIZER_EDGE_CASES[8:]), *shuffled]:
        actual = run_maskscope_json(program, "generate", "--model", name, "--text", text, "--steps", 0)
        assert actual["ids"] == tokenizer.encode(text).ids, text
        assert actual["text"] == tokenizer.decode(actual["ids"], skip_special_tokens=False), text
    return tokenizer.encode(TEXT).ids


def check_row_commands(program, name, model, ids):
    """Returns the largest error of `ablate`, `rank-heads` and `--head mean`."""
    options = ["--model", name, "--text", TEXT]
    expected = ablate_tokens(model, ids, "tril", len(ids) - 1)
    actual = run_maskscope_json(program, "ablate", *options)
    assert actual["target_id"] == expected["target_id"]
    errors = []
    for result, expected_result in zip(actual["results"], expected["results"], strict=True):
        assert result["top_id"] == expected_result["top_id"]
        errors += [abs(result[key] - expected_result[key]) for key in ("probability", "kl_divergence")]
    attention = run_model(model, ids, "tril").attentions
    for head in run_maskscope_json(program, "rank-heads", *options, "--row", 9, "--key", 2)["heads"]:
        errors.append(abs(head["weight"] - attention[head["layer"]][0, head["head"], 9, 2].item()))
    mean = run_maskscope_json(program, "compute", *options, "--layer", 2, "--head", "mean")["weights"]
    return max(*errors, (torch.tensor(mean) - attention[2][0].mean(0)).abs().max().item())


def check_model(program, name):
    directory = run_maskscope(program, "fetch", name).strip()
    ids = check_tokens(program, name, directory)
    model = transformers.AutoModelForCausalLM.from_pretrained(
        directory, attn_implementation="eager", dtype=torch.float32
    )
    layers, heads = model.config.num_hidden_layers, model.config.num_attention_heads
    max_error = 0.0
    for mask in MASKS:
        options = ["--model", name, "--text", TEXT, "--mask", mask]
        attention = run_model(model, ids, mask).attentions
        for layer in sorted({0, 1, layers // 3, layers // 2, layers - 2, layers - 1}):
            head = random.randrange(heads)
            actual = run_maskscope_json(program, "compute", *options, "--layer", layer, "--head", head)["weights"]
            max_error = max(max_error, (torch.tensor(actual) - attention[layer][0, head]).abs().max().item())
        assert run_maskscope_json(program, "generate", *options, "--steps", 16)["ids"] == generate_greedy(
            model, ids, mask, 16
        ), mask
    print(f"{name}: tokens and greedy text are identical; attention differs by at most {max_error:.1e}")
    assert max_error < 1e-4
    row_error = check_row_commands(program, name, model, ids)
    print(f"{name}: ablations, head rankings and the mean over heads differ by at most {row_error:.1e}")
    assert row_error < 1e-4


if __name__ == "__main__":
    random.seed(0)
    torch.set_grad_enabled(False)
    transformers.logging.disable_progress_bar()
    for model_name in sys.argv[2:] or MODELS:
        check_model(sys.argv[1], model_name)
