"""Sentence encoders: texts to unit vectors, through ONNX Runtime and a cache on disk."""

from wiescrapy.relevance.encoder.runtime import Encoder
from wiescrapy.relevance.encoder.source import (
    ENGLISH,
    MULTILINGUAL,
    EncoderUnavailable,
    chosen_name,
    encoder_folder,
    load_encoder,
    open_encoder,
)

__all__ = [
    "ENGLISH",
    "MULTILINGUAL",
    "Encoder",
    "EncoderUnavailable",
    "chosen_name",
    "encoder_folder",
    "load_encoder",
    "open_encoder",
]
