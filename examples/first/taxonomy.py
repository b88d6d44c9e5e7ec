ALLOWED_VALUES = {"arch": ["dense", "moe"], "feature": ["lora", "mtp"]}
REQUIRED_DIMS = {"arch"}
MULTI_VALUE_DIMS = {"feature"}
