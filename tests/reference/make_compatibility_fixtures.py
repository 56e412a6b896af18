"""Writes tests/data/compatibility: what transformers and tokenizers make of rarely used settings.

Each case edits the JSON files of a tiny model from make_fixtures.py, so run this after that script.
"""

import json
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import tokenizers
import torch
import transformers
from common import LONG_MASKS, run_model
from make_fixtures import IDS, ROOT, load_model, to_json_value
from tokenizers import Regex, pre_tokenizers

REFERENCE_DIRECTORY = ROOT / "tests/data/reference"
OUTPUT_DIRECTORY = ROOT / "tests/data/compatibility"

JsonObject = dict[str, Any]
# For each file name, the keys to set. None removes a key, or the whole file.
FileEdits = dict[str, JsonObject | None]

SPLIT_TEXT = "It's 1234567 x²½ aab ab b \nΣας中、文ſ'ſ 'LL Ⓐ_e\u0301\u180e\r\n[a-f]^&{,}\v😀  \n"
SPLIT_PATTERNS = [
    *[r"\p{N}{1,3}+", r"\p{N}{1,3}", r"\p{N}{2,3}?", r"a{2}?b", r"\d{,2}", r"{,}", r"\p{L}++", r"a*?", r"|aa"],
    *[r"\s+$", r".$", r"^.", r"\n^", r"\A.|.\Z|\n\z", r".+", r"\b.", r"\B.", r"(?<=a)b|\d(?!\d)", r"(?>a|ab)b"],
    *[r"[a[0-4]]+", r"[^a[\s\d]]+", r"[1[^\p{N}]]+", r"[\p{L}&&[^\p{Han}a]]+", r" ?[^(\s|[.,、])]+", r"[\[\]^&-]"],
    *[r",|(?>\w+?|b)[^a-f0-9]"],
    *[r"\w+", r"[\w]+", r"\W+", r"[^\S\n]+", r"\h+", r"\v", r"\p{Han}+", r"\p{^L}+", r"\P{^Greek}+"],
    *[r"\x{1F600}|\u4E2D|\x49", r"[一-龥😀]+", r"(?i:'s|'t|'ll)", r"'(?i:[sdmt]|ll)", r"a(?i)B|A", r"(?i)\p{Lu}", ""],
]
SPECIAL_TOKENS = ["<|endoftext|>", "<|im_start|>", "<s>"]
TOKENIZER_TEXTS = ["Hello <tool>x <pad> <a><b>!", "a<|endoftext|>b <s> c  <|im_start|>", "sword word 𝐀word ²word word‿"]


@contextmanager
def edit_model(model_type: str, edits: FileEdits) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        shutil.copytree(REFERENCE_DIRECTORY / model_type, directory, dirs_exist_ok=True)
        for file_name, values in edits.items():
            path = directory / file_name
            if values is None:
                path.unlink()
                continue
            merged = (json.loads(path.read_text()) if path.exists() else {}) | values
            path.write_text(json.dumps({key: value for key, value in merged.items() if value is not None}))
        yield directory


def split_text(pattern: str, behavior: str, invert: bool) -> list[str]:
    splitter = pre_tokenizers.Split(Regex(pattern), behavior, invert)
    return [piece for piece, _ in splitter.pre_tokenize_str(SPLIT_TEXT)]


def make_split_cases() -> list[JsonObject]:
    return [
        {
            "pattern": pattern,
            "text": SPLIT_TEXT,
            "pieces": split_text(pattern, "isolated", False),
            "matches": split_text(pattern, "removed", True),
        }
        for pattern in SPLIT_PATTERNS
    ]


def make_tokenizer_cases() -> list[JsonObject]:
    specials = {str(332 + index): {"content": content, "special": True} for index, content in enumerate(SPECIAL_TOKENS)}
    generic = {"tokenizer_class": "PreTrainedTokenizerFast"}
    new_tokens = {"335": {"content": "<tool>", "lstrip": True}, "1000": {"content": "word", "single_word": True}}
    stripping = {"334": {"content": "<s>", "special": True, "lstrip": True, "rstrip": True}}
    settings: list[tuple[str, JsonObject]] = [
        ("gpt2", {"added_tokens_decoder": specials | new_tokens}),
        ("llama", generic | {"added_tokens_decoder": specials | new_tokens | stripping}),
        ("llama", generic | {"additional_special_tokens": ["<b>", "<a>"], "pad_token": "<pad>", "eos_token": "!"}),
        ("gpt2", {"pad_token": {"__type": "AddedToken", "content": "<pad>", "lstrip": True}, "tool_token": "<tool>"}),
        ("gpt2", {"add_prefix_space": True}),
        ("gpt2", {"add_prefix_space": True, "tokenizer_class": "GPT2TokenizerFast"}),
        ("gpt2", generic | {"add_prefix_space": True}),
        ("llama", {"add_prefix_space": True}),
        ("qwen2", generic | {"add_prefix_space": True}),
        ("qwen3", generic | {"add_prefix_space": False}),
        ("gpt2", {"split_special_tokens": True, "added_tokens_decoder": specials | new_tokens}),
        ("gpt2", {"add_bos_token": True}),
    ]
    cases = []
    for model_type, tokenizer_config in settings:
        edits: FileEdits = {"tokenizer_config.json": tokenizer_config}
        with edit_model(model_type, edits) as directory:
            tokenizer = transformers.AutoTokenizer.from_pretrained(directory)
        texts = [{"text": text, "ids": tokenizer(text).input_ids} for text in TOKENIZER_TEXTS]
        cases.append({"model_type": model_type, "edits": edits, "texts": texts})
    return cases


def make_many_added_tokens_case() -> JsonObject:
    tokenizer = tokenizers.Tokenizer.from_file(str(REFERENCE_DIRECTORY / "gpt2/tokenizer.json"))
    count = 20_000
    tokenizer.add_tokens([f"<|reserved_special_token_{index}" for index in range(count)])
    text = "a<|reserved_special_token_19999<|reserved_special_token_20000 <|reserved_special_token_ <s>"
    return {"count": count, "text": text, "ids": tokenizer.encode(text).ids}


def make_config_cases() -> list[JsonObject]:
    rope = json.loads((REFERENCE_DIRECTORY / "llama/config.json").read_text())["rope_parameters"]
    del rope["original_max_position_embeddings"]
    settings: list[JsonObject] = [
        {"original_max_position_embeddings": 8},
        {"rope_parameters": rope},
        {"rope_scaling": {}},
        {"rope_scaling": {"rope_type": "linear", "factor": 3.0}},
        {"sliding_window": 48},
        {"sliding_window": 2, "layer_types": ["full_attention", "full_attention"]},
    ]
    cases = []
    for config in settings:
        edits: FileEdits = {"config.json": config}
        with edit_model("llama", edits) as directory:
            model = load_model(directory)
        # Through the cache, where transformers applies a sliding window.
        cache = model(torch.tensor([IDS[:-1]])).cache
        logits = model(torch.tensor([IDS[-1:]]), cache=cache).logits[0, -1, :24]
        cases.append({"model_type": "llama", "edits": edits, "ids": IDS, "logits": logits})
    return cases


def make_long_sequence_cases() -> list[JsonObject]:
    ids = [(index * index + 7 * index) % 331 for index in range(150)]
    edits: FileEdits = {"config.json": {"max_position_embeddings": len(ids)}}
    cases = []
    for model_type, mask in zip(["llama", "qwen2", "qwen3"], LONG_MASKS, strict=True):
        with edit_model(model_type, edits) as directory:
            logits = run_model(load_model(directory), ids, mask).logits[0, :, :3]
        cases.append({"model_type": model_type, "edits": edits, "mask": mask, "ids": ids, "logits": logits})
    return cases


def generate_greedily(edits: FileEdits) -> list[int]:
    with edit_model("gpt2", edits) as directory:
        return load_model(directory).generate(torch.tensor([IDS]), max_new_tokens=8)[0].tolist()


def make_generation_cases() -> list[JsonObject]:
    """`ids` are those of generate() without the settings that Maskscope ignores."""
    plain_ids = generate_greedily({})
    first_token = plain_ids[len(IDS)]
    stop_in_config: FileEdits = {"config.json": {"eos_token_id": first_token}}
    applied: list[FileEdits] = [
        stop_in_config | {"generation_config.json": {"eos_token_id": None}},
        stop_in_config | {"generation_config.json": None},
        {"generation_config.json": {"eos_token_id": [1, first_token]}},
        {"generation_config.json": {"repetition_penalty": 1.0, "no_repeat_ngram_size": 0, "suppress_tokens": []}},
        {"config.json": {"repetition_penalty": 5.0}},
    ]
    cases = [{"edits": edits, "ids": generate_greedily(edits), "ignored": []} for edits in applied]
    for name, value in [("repetition_penalty", 5.0), ("no_repeat_ngram_size", 1), ("suppress_tokens", [first_token])]:
        ignored: list[FileEdits] = [
            {"generation_config.json": {name: value}},
            {"generation_config.json": None, "config.json": {name: value}},
        ]
        for edits in ignored:
            assert generate_greedily(edits) != plain_ids, edits
            cases.append({"edits": edits, "ids": plain_ids, "ignored": [name]})
    return [case | {"model_type": "gpt2", "prompt_ids": IDS} for case in cases]


def write_fixture(name: str, value: object) -> None:
    text = json.dumps(to_json_value(value), separators=(",", ":"), ensure_ascii=False)
    (OUTPUT_DIRECTORY / name).write_text(text + "\n", encoding="utf-8")


def main() -> None:
    OUTPUT_DIRECTORY.mkdir(exist_ok=True)
    torch.set_grad_enabled(False)
    write_fixture("split_patterns.json", make_split_cases())
    write_fixture("tokenizer_configs.json", make_tokenizer_cases())
    write_fixture("many_added_tokens.json", make_many_added_tokens_case())
    write_fixture("model_configs.json", make_config_cases())
    write_fixture("long_sequences.json", make_long_sequence_cases())
    write_fixture("generation_configs.json", make_generation_cases())


if __name__ == "__main__":
    main()
