"""What the reference scripts share: masks written as plain predicates, and transformers run under them."""

import json
import subprocess

import torch

MASKS = {
    "tril": lambda q, k, n: k <= q,
    "triu": lambda q, k, n: k >= q,
    "none": lambda q, k, n: True,
    "window(2) | k == 0": lambda q, k, n: 0 <= q - k < 2 or k == 0,
    "prefix(3)": lambda q, k, n: k < 3 or k <= q,
}

# For sequences of more than 128 tokens: each hides entire 64-key mask words from some rows.
LONG_MASKS = {
    "window(20)": lambda q, k, n: 0 <= q - k < 20,
    "window(70)": lambda q, k, n: 0 <= q - k < 70,
    "triu": MASKS["triu"],
}

TOKENIZER_EDGE_CASES = [
    "Hello, world!",
    " leading and trailing  ",
    "tabs\tand\n\nnew lines\r\n \n",
    "I'm sure they've DON'T it's 'S",
    "1234567 + 3.14159 = ½ ² Ⅷ ٣٤٥",
    "naïve café cafe\u0301 Å \u212b ﬁ İ ß ΟΔΟΣ",
    "日本語のテキスト、中文，한국어",
    "שלום עולם مرحبا بالعالم",
    "👩‍👩‍👧‍👦 🇳🇱 😀😀 ❤️",
    "no\u00a0break\u2003em\u180e\u180e x\u200bzero\u0085 \u2028 \u3000end",
    "\ufeffbom \x01\x04\x1c\x7f control",
    "a<|endoftext|>b <|endoftext|> <|endoftext <|im_start|>user",
    "<s>&amp; %1 <b>x</b> \\n $HOME",
    "a <mask> b<mask>c, word words sword",
    "-" * 70 + " " * 20 + "a" * 60,
    "def f(x):\n    return x**2  # ok\n",
]


def create_keep_mask(predicate, queries, keys, top_left=False):
    first = 0 if top_left else keys - queries
    return torch.tensor([[bool(predicate(first + row, k, keys)) for k in range(keys)] for row in range(queries)])


def run_model(model, ids, mask, **options):
    """A 4-D additive mask replaces the model's own."""
    keep = create_keep_mask((MASKS | LONG_MASKS)[mask], len(ids), len(ids))
    additive = torch.zeros(keep.shape).masked_fill(~keep, -torch.inf)[None, None]
    return model(torch.tensor([ids]), attention_mask=additive, output_attentions=True, use_cache=False, **options)


def compute_row_log_probabilities(model, ids, keep, row):
    additive = torch.zeros(keep.shape).masked_fill(~keep, -torch.inf)[None, None]
    return model(torch.tensor([ids]), attention_mask=additive, use_cache=False).logits[0, row].double().log_softmax(-1)


def ablate_tokens(model, ids, mask, row):
    """The JSON of `maskscope ablate`, from one whole forward pass for each hidden token."""
    keep = create_keep_mask((MASKS | LONG_MASKS)[mask], len(ids), len(ids))
    baseline = compute_row_log_probabilities(model, ids, keep, row)
    target_id = int(baseline.argmax())
    results = []
    for key in range(len(ids)):
        if key == row:
            continue
        ablated_keep = keep.clone()
        ablated_keep[:key, key] = ablated_keep[key + 1 :, key] = False
        ablated = compute_row_log_probabilities(model, ids, ablated_keep, row)
        results.append(
            {
                "index": key,
                "probability": float(ablated[target_id].exp()),
                "top_id": int(ablated.argmax()),
                "kl_divergence": float((baseline.exp() * (baseline - ablated)).sum()),
            }
        )
    return {"target_id": target_id, "baseline_probability": float(baseline[target_id].exp()), "results": results}


def generate_greedy(model, ids, mask, steps):
    ids = list(ids)
    eos_ids = model.generation_config.eos_token_id
    for _ in range(steps):
        ids.append(int(run_model(model, ids, mask).logits[0, -1].argmax()))
        if ids[-1] in (eos_ids if isinstance(eos_ids, list) else [eos_ids]):
            break
    return ids


def run_maskscope(program, *arguments):
    return subprocess.run([program, *map(str, arguments)], check=True, capture_output=True, text=True).stdout


def run_maskscope_json(program, *arguments):
    return json.loads(run_maskscope(program, *arguments, "--format", "json"))
