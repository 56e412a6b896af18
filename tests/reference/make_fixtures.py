"""Writes tests/data/reference: tiny random models, and what PyTorch, transformers and tokenizers compute.

Run it in the environment of tests/reference-requirements.txt, after any change to the built-in model too.
"""

import json
import math
import shutil
from pathlib import Path

import tokenizers
import torch
import transformers
from common import MASKS, TOKENIZER_EDGE_CASES, create_keep_mask, generate_greedy, run_model
from safetensors.torch import load_file, save_file
from tokenizers import AddedToken, Regex, decoders, normalizers, pre_tokenizers, processors

ROOT = Path(__file__).resolve().parents[2]
OUTPUT_DIRECTORY = ROOT / "tests/data/reference"
VOCAB_SIZE = 340
IDS = [5, 301, 77, 260, 12, 45, 299]


def to_json_value(value):
    if isinstance(value, torch.Tensor):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: to_json_value(item) for key, item in value.items()}
    if isinstance(value, list):
        return [to_json_value(item) for item in value]
    if isinstance(value, float):
        return float(f"{value:.7g}") if math.isfinite(value) else str(value)
    return value


def write_fixture(name, value):
    (OUTPUT_DIRECTORY / name).write_text(json.dumps(to_json_value(value), separators=(",", ":")) + "\n")


def compute_weights(scores, keep, method, fill):
    if method == "fill":
        weights = scores.masked_fill(~keep, fill).softmax(-1)
    elif method == "add":
        weights = (scores + torch.where(keep, 0.0, fill)).softmax(-1)
    elif method == "multiply":
        return (scores * keep).softmax(-1)
    elif method == "after":
        return scores.softmax(-1) * keep
    else:
        weights = scores.softmax(-1) * keep
        weights = weights / weights.sum(-1, keepdim=True)
    return weights.nan_to_num()  # an empty row is zeros, as in SDPA


def make_attention_cases():
    cases = []
    for queries, keys, top_left in [(5, 5, False), (3, 7, False), (3, 7, True), (6, 4, False), (2, 70, False)]:
        q, k, v = torch.randn(queries, 5), torch.randn(keys, 5), torch.randn(keys, 3)
        scores = q @ k.T / math.sqrt(5)
        results = []
        for mask in ["tril", "triu", "window(2) | k == 0"]:
            keep = create_keep_mask(MASKS[mask], queries, keys, top_left)
            settings = [("fill", -math.inf), ("fill", -1e9), ("fill", -1.5), ("add", -math.inf), ("add", -2.0)]
            for method, fill in settings + [(name, -math.inf) for name in ("multiply", "after", "after-renormalize")]:
                weights = compute_weights(scores, keep, method, fill)
                results.append(
                    {"mask": mask, "method": method, "fill": fill, "weights": weights, "context": weights @ v}
                )
            sdpa = torch.nn.functional.scaled_dot_product_attention(q[None], k[None], v[None], attn_mask=keep)[0]
            assert torch.allclose(sdpa, results[-8]["context"], atol=1e-5)
        cases.append({"q": q, "k": k, "v": v, "top_left": top_left, "scores": scores, "results": results})
    return cases


def make_tokenizer(model_type):
    """Each model_type gets the pipeline that its published tokenizers use; qwen3 adds the rarer options."""
    tokenizer = tokenizers.Tokenizer(tokenizers.models.BPE(ignore_merges=model_type == "llama"))
    digits = r"\p{N}{1,3}" if model_type == "llama" else r"\p{N}"
    words = rf"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{{L}}\p{{N}}]?\p{{L}}+|{digits}"
    words += r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
    if model_type == "gpt2":
        tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    elif model_type == "qwen3":
        tokenizer.normalizer = normalizers.Sequence([normalizers.NFKC(), normalizers.Lowercase()])
        steps = [pre_tokenizers.Digits(individual_digits=True), pre_tokenizers.ByteLevel(add_prefix_space=True)]
        tokenizer.pre_tokenizer = pre_tokenizers.Sequence(steps)
    else:
        steps = [pre_tokenizers.Split(Regex(words), "isolated"), pre_tokenizers.ByteLevel(False, use_regex=False)]
        tokenizer.pre_tokenizer = pre_tokenizers.Sequence(steps)
    if model_type == "qwen2":
        tokenizer.normalizer = normalizers.NFC()
    tokenizer.decoder = decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = tokenizers.trainers.BpeTrainer(vocab_size=VOCAB_SIZE - 8, initial_alphabet=alphabet, show_progress=False)
    tokenizer.train_from_iterator(TOKENIZER_EDGE_CASES, trainer)
    tokenizer.add_special_tokens(["<|endoftext|>", "<|im_start|>", "<s>"])
    if model_type == "qwen3":
        tokenizer.add_tokens([AddedToken("<MASK>", lstrip=True, rstrip=True), AddedToken("word", single_word=True)])
    if model_type == "llama":
        template = processors.TemplateProcessing(
            single="<s> $A", special_tokens=[("<s>", tokenizer.token_to_id("<s>"))]
        )
        tokenizer.post_processor = processors.Sequence([processors.ByteLevel(), template])
    return tokenizer


def make_model(model_type, directory):
    shared = {"vocab_size": VOCAB_SIZE, "bos_token_id": None, "eos_token_id": VOCAB_SIZE - 8}
    rotary = {"hidden_size": 24, "intermediate_size": 20, "num_hidden_layers": 2, "num_attention_heads": 4, **shared}
    rotary |= {"num_key_value_heads": 2, "max_position_embeddings": 48}
    llama3 = {"rope_type": "llama3", "rope_theta": 500.0, "factor": 4.0, "low_freq_factor": 1.0}
    llama3 |= {"high_freq_factor": 4.0, "original_max_position_embeddings": 32}
    config, dtype = {
        "gpt2": (transformers.GPT2Config(n_embd=12, n_layer=2, n_head=2, n_positions=48, **shared), torch.float32),
        "llama": (
            transformers.LlamaConfig(rope_parameters=llama3, head_dim=8, mlp_bias=True, **rotary),
            torch.bfloat16,
        ),
        "qwen2": (transformers.Qwen2Config(tie_word_embeddings=True, **rotary), torch.float16),
        "qwen3": (transformers.Qwen3Config(head_dim=10, tie_word_embeddings=True, **rotary), torch.bfloat16),
    }[model_type]
    model = transformers.AutoModelForCausalLM.from_config(config)
    with torch.no_grad():
        for name, values in model.named_parameters():
            is_norm_weight = values.ndim == 1 and name.endswith("weight")
            values.copy_(torch.randn_like(values) * 0.3 + is_norm_weight)
    model.to(dtype).save_pretrained(directory, max_shard_size="20KB" if model_type == "llama" else "1GB")
    make_tokenizer(model_type).save(str(directory / "tokenizer.json"), pretty=False)

    # Rewrite two of the models in the format of their published checkpoints.
    if model_type == "gpt2":
        tensors = load_file(directory / "model.safetensors")
        tensors = {name.removeprefix("transformer."): values for name, values in tensors.items()}
        save_file(
            tensors | {"h.0.attn.bias": torch.ones(1, 1, 4, 4)}, directory / "model.safetensors", {"format": "pt"}
        )
    if model_type == "qwen2":
        settings = json.loads((directory / "config.json").read_text())
        del settings["rope_parameters"], settings["layer_types"]
        settings |= {"rope_theta": 300.0, "rope_scaling": {"type": "linear", "factor": 2.0}, "sliding_window": 4}
        (directory / "config.json").write_text(json.dumps(settings, indent=2))


def load_model(directory):
    options = {"attn_implementation": "eager", "dtype": torch.float32}
    return transformers.AutoModelForCausalLM.from_pretrained(directory, **options).eval()


def make_model_case(directory, ids):
    model = load_model(directory)
    tokenizer = tokenizers.Tokenizer.from_file(str(directory / "tokenizer.json"))
    masks = {}
    for mask in MASKS:
        output = run_model(model, ids, mask)
        assert torch.equal(output.attentions[0][0, 0] > 0, create_keep_mask(MASKS[mask], len(ids), len(ids)))
        masks[mask] = {
            "attention": [layer[0] for layer in output.attentions],
            "logits": output.logits[0, :, :24],
            "greedy": generate_greedy(model, ids, mask, 8),
        }
    texts = [{"text": text, "ids": tokenizer.encode(text).ids} for text in TOKENIZER_EDGE_CASES]
    for case in texts:
        case["decoded"] = tokenizer.decode(case["ids"], skip_special_tokens=False)
    return {"ids": ids, "masks": masks, "texts": texts}


def make_influence_case(directory, mask, replacement):
    model = load_model(directory)
    outputs = []
    for block in model.transformer.h:
        block.register_forward_hook(lambda _, __, out: outputs.append((out[0] if isinstance(out, tuple) else out)[0]))

    def compute_residuals(ids):
        outputs.clear()
        run_model(model, ids, mask)
        return torch.stack(outputs)

    original = compute_residuals(IDS)
    distances = [
        (compute_residuals(IDS[:j] + [replacement] + IDS[j + 1 :]) - original).norm(dim=-1) for j in range(len(IDS))
    ]
    return {"ids": IDS, "mask": mask, "replacement": replacement, "layers": torch.stack(distances, -1)}


def make_training_case(directory):
    """Three AdamW steps on one text. gradients.safetensors holds the first step's gradients."""
    model = load_model(directory)
    groups = [
        {
            "params": [values for values in model.parameters() if (values.ndim > 1) == decays],
            "weight_decay": 0.1 * decays,
        }
        for decays in (True, False)
    ]
    optimizer = torch.optim.AdamW(groups, lr=0.01, betas=(0.9, 0.99))
    losses = []
    for step in range(3):
        optimizer.zero_grad()
        loss = torch.nn.functional.cross_entropy(run_model(model, IDS[:-1], "tril").logits[0], torch.tensor(IDS[1:]))
        loss.backward()
        losses.append(loss.item())
        if step == 0:
            gradients = {name: values.grad.clone() for name, values in model.transformer.named_parameters()}
            save_file(gradients, OUTPUT_DIRECTORY / "gradients.safetensors")
        optimizer.step()
    return {"ids": IDS, "losses": losses}


def make_sampling_cases():
    logits = torch.randn(1, 90) * 2
    cases = []
    for temperature, top_k, top_p in [(0.7, 0, 1.0), (1.0, 5, 1.0), (1.0, 0, 0.6), (1.8, 8, 0.8), (5.0, 0, 0.95)]:
        filtered = transformers.TemperatureLogitsWarper(temperature)(None, logits)
        filtered = transformers.TopKLogitsWarper(top_k or 90)(None, filtered)
        filtered = transformers.TopPLogitsWarper(top_p)(None, filtered)
        cases.append(
            {"temperature": temperature, "top_k": top_k, "top_p": top_p, "probabilities": filtered.softmax(-1)[0]}
        )
    return {"logits": logits, "cases": cases}


def main():
    shutil.rmtree(OUTPUT_DIRECTORY, ignore_errors=True)
    OUTPUT_DIRECTORY.mkdir(parents=True)
    torch.manual_seed(0)
    write_fixture("attention.json", make_attention_cases())
    write_fixture("sampling.json", make_sampling_cases())
    for model_type in ["gpt2", "llama", "qwen2", "qwen3"]:
        make_model(model_type, OUTPUT_DIRECTORY / model_type)
        write_fixture(f"{model_type}.json", make_model_case(OUTPUT_DIRECTORY / model_type, IDS))
    builtin = ROOT / "resources/models/builtin"
    ids = transformers.AutoTokenizer.from_pretrained(builtin)("Mia found a red kite. Then").input_ids
    write_fixture("builtin.json", make_model_case(builtin, ids))
    write_fixture("influence.json", make_influence_case(OUTPUT_DIRECTORY / "gpt2", "window(2) | k == 0", 9))
    write_fixture("training.json", make_training_case(OUTPUT_DIRECTORY / "gpt2"))


if __name__ == "__main__":
    main()
