from pathlib import Path

import yaml

ALLOWED_VALUES = {"level": ["unit", "e2e"], "feature": ["lora", "mtp", "offload"]}
REQUIRED_DIMS = {"level", "job"}
DIM_DEFAULTS = {"tests/unit": {"level": "unit"}, "tests/e2e": {"level": "e2e"}}
ACCEPTED_GAPS = {"feature=offload": "Skipped until the driver can pin host memory"}

workflow = yaml.safe_load((Path(__file__).parent / "workflow.yml").read_text("utf-8"))
CI_JOBS = {
    row["name"]: {"paths": row["paths"].split(), "marks": row["marks"]}
    for row in workflow["jobs"]["test"]["strategy"]["matrix"]["include"]
}
