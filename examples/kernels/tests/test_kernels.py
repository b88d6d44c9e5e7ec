import devices
import pytest
from kernels import convolve, dot

needs_cuda = pytest.mark.skipif(not devices.has_cuda(), reason="needs CUDA")
needs_rocm = pytest.mark.skipif(not devices.has_rocm(), reason="needs ROCm")


@pytest.mark.premerge
@pytest.mark.parametrize(
    "device",
    [
        "cpu",
        pytest.param("cuda", marks=[pytest.mark.gpu, needs_cuda]),
        pytest.param("rocm", marks=[pytest.mark.gpu, needs_rocm]),
    ],
)
def test_dot(device):
    assert dot([1, 2], [3, 4], device) == 11


@pytest.mark.nightly
@pytest.mark.gpu
class TestConvolution:
    @needs_cuda
    def test_own_kernel(self):
        assert convolve([1, 2, 3], [1, 1], "cuda") == [3, 5]

    @pytest.mark.skipif(not devices.has_cudnn(), reason="needs cuDNN")
    def test_library(self):
        assert convolve([1, 2, 3], [1, 1], "cudnn") == [3, 5]
