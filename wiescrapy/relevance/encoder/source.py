"""Fetches an encoder from the Hugging Face Hub or a folder, and prepares it in the user's cache."""

from __future__ import annotations

import json
import logging
import os
import re
import tempfile
import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from shutil import copyfile

from platformdirs import user_cache_path

from wiescrapy.errors import InputError, MissingExtra, needing_extra
from wiescrapy.relevance.encoder.runtime import MAX_TOKENS, MODEL, TOKENIZER, Encoder

logger = logging.getLogger(__name__)
waiting = logging.getLogger("wiescrapy.waiting")  # which a crawl shows at any log level

ENGLISH = "Xenova/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
REVISIONS = {
    ENGLISH: "751bff37182d3f1213fa05d7196b954e230abad9",
    MULTILINGUAL: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
}
# Where transformers.js and sentence-transformers publish int8 graphs, which are the least to fetch.
_INT8_FILES = ("onnx/model_quantized.onnx", "onnx/model_quint8_avx2.onnx")
_FULL_FILES = ("onnx/model.onnx", "model.onnx")
_CONFIG, _WEIGHTS = "config.json", "model.safetensors"
_HUB_NAME = re.compile(r"\w[\w.-]*(?:/\w[\w.-]*)?")
_RETRY_AFTER_SECONDS = 24 * 3600
_WORDS_ALONE = (
    "Links and pages are scored by their words alone; `-a encoder=none` ends this warning."
)
_ADVICE = (
    f"{_WORDS_ALONE} To get it, run `wiescrapy encoder` while online, or give a model's folder "
    "as `encoder`."
)

Finder = Callable[[str], Path | None]


class EncoderUnavailable(Exception):
    """The message says why, and how to get it."""

    def __init__(self, name: str, reason: str, advice: str = _ADVICE) -> None:
        super().__init__(f"The sentence encoder {name} is not available: {reason}. {advice}")


def chosen_name(argument: str | None) -> str | None:
    """The encoder that the argument or else WIE_ENCODER names; `none`; or None for the default."""
    name = (argument or os.environ.get("WIE_ENCODER", "")).strip()
    return "none" if name.lower() in ("none", "off") else name or None


def encoder_folder(name: str) -> Path:
    """Where the encoder is prepared. A folder whose files have changed is another encoder."""
    identity = name
    if source := _local_folder(name):
        files = (source / each for each in (TOKENIZER, _WEIGHTS, *_INT8_FILES, *_FULL_FILES))
        identity = f"{source} {[each.stat().st_mtime_ns for each in files if each.is_file()]}"
    readable = re.sub(r"[^\w.-]", "", (source or Path(name)).name)[:60]
    digest = zlib.crc32(identity.encode(errors="replace"))
    return user_cache_path("wiescrapy") / "encoders" / f"{readable}-{digest:08x}"


def load_encoder(name: str, warn: bool = True) -> Encoder | None:
    """The encoder for a crawl, which goes on without it after a warning."""
    try:
        return open_encoder(name, insist=False)
    except EncoderUnavailable as error:
        if warn:
            logger.warning("%s", error)
        return None


def open_encoder(name: str, insist: bool = True) -> Encoder:
    """Unless `insist`, a failed download waits a day to be retried. A bad folder is bad input."""
    folder, source = encoder_folder(name), _local_folder(name)
    if (folder / MODEL).is_file():
        return Encoder(folder)
    failure_note = folder.with_name(f"{folder.name}.failed")
    with suppress(OSError):
        if not insist and time.time() - failure_note.stat().st_mtime < _RETRY_AFTER_SECONDS:
            raise EncoderUnavailable(name, "its last download failed")
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        scratch = tempfile.TemporaryDirectory(dir=folder.parent)
    except OSError as error:
        reason = f"{folder.parent} is not writable; set XDG_CACHE_HOME"
        raise EncoderUnavailable(name, reason) from error
    with scratch:
        try:
            _prepare(_in_folder(source) if source else _on_hub(name), Path(scratch.name, "new"))
        except MissingExtra as error:  # leaves no note, so that installing it helps at once
            if source or name not in (ENGLISH, MULTILINGUAL):
                raise InputError(f"cannot use the encoder {name}: {error}") from error
            raise EncoderUnavailable(name, str(error), _WORDS_ALONE) from error
        except Exception as error:  # tokenizers and ONNX Runtime raise no narrower class.
            reason = str(error).strip().partition("\n")[0][:200].rstrip(".")
            if source:
                raise InputError(f"cannot use the encoder {name}: {reason}.") from error
            with suppress(OSError):
                failure_note.touch()
            raise EncoderUnavailable(name, reason) from error
        with suppress(OSError):  # Another process was quicker.
            Path(scratch.name, "new").rename(folder)
    if not (folder / MODEL).is_file():
        raise EncoderUnavailable(name, f"{folder} is damaged; delete it")
    return Encoder(folder)


def _local_folder(name: str) -> Path | None:
    folder = Path(os.path.expanduser(name))
    if folder.is_dir():
        return folder.resolve()
    if not _HUB_NAME.fullmatch(name) or folder.exists():
        raise InputError(
            f"the encoder {name} is neither a folder nor a model's name, such as {ENGLISH}. "
            "Check the path, or give none."
        )
    return None


def _in_folder(folder: Path) -> Finder:
    return lambda file: folder / file if (folder / file).is_file() else None


def _on_hub(name: str) -> Finder:
    from huggingface_hub import file_exists, hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import HfHubHTTPError

    repository = name if "/" in name else f"sentence-transformers/{name}"
    revision = REVISIONS.get(repository)

    def cached(file: str) -> Path | None:
        found = try_to_load_from_cache(repository, file, revision=revision)
        return Path(found) if isinstance(found, str) else None

    def fetched(file: str) -> Path | None:
        try:  # This raises at once if the hub is down. A download would try again for each file.
            exists = file_exists(repository, file, revision=revision)
        except HfHubHTTPError as error:
            if error.response.status_code in (403, 404):  # as a mirror says that it has none
                return None
            raise
        return Path(hf_hub_download(repository, file, revision=revision)) if exists else None

    has_graph = any(map(cached, (*_INT8_FILES, *_FULL_FILES)))
    if cached(TOKENIZER) and (has_graph or (cached(_CONFIG) and cached(_WEIGHTS))):
        return cached
    waiting.info("Fetching the sentence encoder %s. This happens once.", repository)
    return fetched


def _prepare(find: Finder, folder: Path) -> None:
    if (tokenizer_file := find(TOKENIZER)) is None:
        raise ValueError(f"there is no {TOKENIZER} under that name")
    tokenizer = json.loads(tokenizer_file.read_bytes())
    truncation = {"max_length": MAX_TOKENS, "strategy": "LongestFirst", "stride": 0}
    tokenizer |= {"padding": None, "truncation": {"direction": "Right", **truncation}}
    folder.mkdir()
    (folder / TOKENIZER).write_text(json.dumps(tokenizer))
    if graph := next(filter(None, map(find, (*_INT8_FILES, *_FULL_FILES))), None):
        copyfile(graph, folder / MODEL)
    else:
        (folder / MODEL).write_bytes(_converted(find))
    Encoder(folder).run("A model that cannot run is refused now, not in mid-crawl.")


def _converted(find: Finder) -> bytes:
    if config := find(_CONFIG):
        # Before the weights are fetched, as they can be hundreds of megabytes.
        with needing_extra("onnx", "it has no ONNX file, and converting it"):
            from wiescrapy.relevance.encoder.bert import bert_to_onnx
        if weights := find(_WEIGHTS):
            return bert_to_onnx(config, weights)
    raise ValueError(f"it has neither an ONNX file nor config.json with {_WEIGHTS}")
