ALLOWED_VALUES = {"feature": ["lora", "mtp"], "parallel": ["TP", "EP"]}
REQUIRED_DIMS = {"feature", "parallel"}
INFERRED_DIMS = {"feature", "parallel"}

# What shows each value in a test's code.
VALUE_EVIDENCE = {
    "feature=lora": ["adapter"],
    "feature=mtp": ["draft > 0"],
    "parallel=TP": ["tensor > 1"],
    "parallel=EP": ["experts > 1"],
}
