from datetime import timedelta

import pytest
import torch
from torch.backends import cuda

from nerkit.models.devices import attention_kernels, choose_dtype
from nerkit.training.loop.processes import start_accelerator
from nerkit.training.loop.updating import training_kernels


def allowed_kernels():
    switches = {
        "flash": cuda.flash_sdp_enabled,
        "efficient": cuda.mem_efficient_sdp_enabled,
        "math": cuda.math_sdp_enabled,
        "cudnn": cuda.cudnn_sdp_enabled,
    }
    return {name for name, is_allowed in switches.items() if is_allowed()}


def test_cudnn_attention_is_off_on_cuda_and_comes_back_after_an_error():
    before = allowed_kernels()
    assert "cudnn" in before
    with pytest.raises(KeyError), attention_kernels(torch.device("cuda")):
        assert allowed_kernels() == {"flash", "efficient", "math"}
        raise KeyError
    assert allowed_kernels() == before
    with attention_kernels(torch.device("cpu")):
        assert allowed_kernels() == before


@pytest.mark.parametrize(
    ("capabilities", "dtype"),
    [
        ({"cpu_name": "AMD EPYC", "avx512_bf16": True}, torch.bfloat16),
        ({"cpu_name": "AMD EPYC"}, torch.float32),
        ({"cpu_name": "Intel Xeon", "avx512_bf16": True}, torch.float32),
        ({"cpu_name": "Intel Xeon", "avx512_bf16": True, "amx_bf16": True}, torch.bfloat16),
    ],
)
def test_the_precision_auto_is_bf16_only_where_that_is_faster(capabilities, dtype, monkeypatch):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: capabilities, raising=False)
    assert choose_dtype("auto", torch.device("cpu")) == dtype


def test_overlapping_threads_leave_the_kernels_as_they_were():
    before = allowed_kernels()
    first, second = attention_kernels(torch.device("cuda")), attention_kernels(torch.device("cuda"))
    first.__enter__()
    second.__enter__()
    first.__exit__(None, None, None)
    second.__exit__(None, None, None)
    assert allowed_kernels() == before


@pytest.mark.parametrize(
    ("device", "mixed_precision", "inside"),
    [("cuda", "bf16", "high"), ("cuda", "no", "highest"), ("cpu", "bf16", "highest")],
)
def test_tf32_is_on_only_within_a_mixed_precision_step_on_cuda(device, mixed_precision, inside):
    with pytest.raises(KeyError), training_kernels(torch.device(device), mixed_precision):
        assert torch.get_float32_matmul_precision() == inside
        raise KeyError
    assert torch.get_float32_matmul_precision() == "highest"


def test_other_processes_wait_hours_for_the_main_one_to_prepare():
    accelerator, _ = start_accelerator("cpu", "fp32")
    assert accelerator.init_handler.timeout >= timedelta(hours=2)
