"""The finest floating-point type that a device has."""

import torch

WITHOUT_FLOAT64 = {"mps"}  # Apple's GPUs


def finest(device: torch.device) -> torch.dtype:
    """float64, unless `device` lacks it."""
    return torch.float32 if device.type in WITHOUT_FLOAT64 else torch.float64
