import copy

import pytest
import torch
from torch import nn

from nerkit.models.linear import use_onednn

pytestmark = pytest.mark.skipif(torch.backends.cpu.get_cpu_capability() != "AVX512", reason="needs AVX-512")


@pytest.mark.parametrize("bias", [True, False])
@pytest.mark.parametrize("shape", [(0,), (), (95,), (96,), (97,), (7, 143), (3, 5, 67)])
def test_the_answers_are_a_plain_layers(shape, bias):
    torch.manual_seed(0)
    plain = nn.Linear(12, 5, bias=bias)
    use_onednn(fast := copy.deepcopy(plain))
    assert type(fast) is not nn.Linear
    states = torch.randn(*shape, 24)[..., ::2]
    with torch.inference_mode():
        torch.testing.assert_close(fast(states), plain(states))


def test_gradients_still_flow():
    use_onednn(layer := nn.Linear(4, 1))
    layer(torch.ones(200, 4)).sum().backward()
    assert layer.weight.grad.tolist() == [[200] * 4]
