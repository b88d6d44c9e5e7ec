import pytest

DENSE, MOE, VISION = "tiny-dense-1b", "tiny-moe-8x1b", "tiny-vision-2b"


def covers(arch, feature="", precision="BF16", **more):
    return pytest.mark.e2e_coverage(arch=arch, feature=feature, precision=precision, **more)
