"""Runs an exported network with ONNX Runtime, without torch."""

from __future__ import annotations

import numpy as np
import onnxruntime

from wiescrapy.tagger.decoding import Floats
from wiescrapy.tagger.reader import Scorer


def onnx_scorer(model: bytes, threads: int | None) -> Scorer:
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    options.intra_op_num_threads = threads or 0
    # Spinning threads would take the cores that the crawl itself needs.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])

    def score(runs: list[list[int]]) -> list[Floats]:
        # One run at a time: int8 scales are shared by a batch, so company would change answers.
        return [session.run(None, {"ids": np.array([run], np.int64)})[0][0] for run in runs]

    return score
