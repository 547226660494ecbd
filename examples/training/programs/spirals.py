"""The examples' data: points on two interleaved spirals, which no straight line separates."""

from __future__ import annotations

import numpy as np


def spirals(count: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Returns points of shape (count, 2), and for each the spiral that it is on, 0 or 1."""
    random = np.random.default_rng(seed)
    labels = random.integers(0, 2, count)
    radius = random.uniform(0.3, 2, count)
    angle = 2.5 * radius + np.pi * labels
    points = np.stack([radius * np.cos(angle), radius * np.sin(angle)], axis=1)
    return (points + random.normal(0, 0.05, points.shape)).astype(np.float32), labels.astype(np.int64)
