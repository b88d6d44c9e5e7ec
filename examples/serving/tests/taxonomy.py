ALLOWED_VALUES = {
    "arch": {"dense": "Dense decoder", "moe": "Mixture of experts", "vision": "Vision and language"},
    "feature": {
        "lora": "LoRA adapters",
        "mtp": "Multi-token prediction",
        "prefix_cache": "Reuse of shared prompt prefixes",
        "chunked_prefill": "Long prompts read in chunks",
        "guided_json": "Output held to a JSON schema",
        "offload": "Weights kept in host memory",
    },
    "parallel": {"TP": "Tensor parallel", "EP": "Expert parallel", "PP": "Pipeline parallel"},
    "precision": ["BF16", "FP8", "INT4"],
    "cards": ["one", "four"],
    "model": None,
}
REQUIRED_DIMS = {"arch", "feature", "precision"}
MULTI_VALUE_DIMS = {"feature", "parallel", "model"}
DIM_LABELS = {
    "arch": "Architecture",
    "feature": "Feature",
    "parallel": "Parallelism",
    "precision": "Precision",
    "cards": "Cards",
    "model": "Model",
}
DIM_SOURCES = {"model": "args:e2e_model"}
NAME_PATTERNS = [r"/(?P<cards>[a-z]+)_card/"]
VALUE_EVIDENCE = {
    "feature=lora": ["adapter"],
    "feature=mtp": ["draft > 0"],
    "feature=prefix_cache": ["cache"],
    "feature=chunked_prefill": ["chunk"],
    "feature=guided_json": ["schema"],
    "feature=offload": ["offload"],
    "parallel=TP": ["tensor > 1"],
    "parallel=EP": ["experts > 1"],
    "parallel=PP": ["stages > 1"],
    "arch=dense": ["~ dense"],
    "arch=moe": ["~ moe"],
    "arch=vision": ["~ vision"],
}
RENAMED_VALUES = {"feature": {"peft": "lora"}}
INVALID_COMBOS = [
    {"arch": "dense", "parallel": "EP"},
    {"arch": "vision", "parallel": "EP"},
    {"arch": "vision", "feature": "mtp"},
    *({"cards": "one", "parallel": kind} for kind in ALLOWED_VALUES["parallel"]),
]
