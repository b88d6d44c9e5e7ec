ALLOWED_VALUES = {
    "tag": {
        "manual": "Left out of wildcard builds",
        "no_oss": "Not run in public CI",
        "requires-gpu": "Scheduled on a machine with a GPU",
        "flaky": "Retried on failure",
    },
    "backend": ["cpu", "cuda"],
}
DIM_SOURCES = {"tag": "tag", "backend": "tag"}
MULTI_VALUE_DIMS = {"tag"}
REQUIRES = {"backend=cuda": ["tag=requires-gpu"]}
