ALLOWED_VALUES = {
    "stage": {"premerge": "Runs on every pull request", "nightly": "Runs once a night"},
    "resource": {"gpu": "Runs on the machines that have a GPU"},
    "device": ["any", "cuda", "cudnn", "rocm"],
}
DIM_SOURCES = {"stage": "mark", "resource": "mark", "device": "gate"}

# Every test has exactly one stage.
REQUIRED_DIMS = {"stage"}
MULTI_VALUE_DIMS = {"device"}

# A gpu test skips where there is no device, and a test that skips so is a gpu test.
PROBES = {"device": {"cuda": "devices.has_cuda", "cudnn": "devices.has_cudnn", "rocm": "devices.has_rocm"}}
IMPLIES = {"device=cudnn": ["device=cuda"], "device=cuda,rocm": ["device=any"]}
REQUIRES = {"resource=gpu": ["device"], "device=any": ["resource=gpu"]}
