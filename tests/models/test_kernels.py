import pytest
import torch
from torch.nn import functional

from nerkit.models.kernels import linear


@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="needs a torch with oneDNN")
@pytest.mark.parametrize("shape", [(0, 256), (3, 256), (512, 256), (7, 143, 256), (7, 143, 512)])
@pytest.mark.parametrize("biased", [True, False])
def test_the_fast_product_is_the_same_product(shape, biased):
    torch.manual_seed(0)
    inputs, weight, bias = torch.randn(shape)[..., :256], torch.randn(128, 256), torch.randn(128)
    arguments = inputs, weight, bias if biased else None
    torch.testing.assert_close(linear(*arguments), functional.linear(*arguments), atol=1e-4, rtol=1e-4)
