"""A sentence encoder in ONNX form, by hub name or from a folder."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from pathlib import Path

import huggingface_hub as hub
import numpy as np
import onnxruntime
from tokenizers import Tokenizer

from composes_web.errors import UserError
from modeling.files import Progress, quiet
from modeling.text import is_word

# Not the quantised file beside it, whose vectors shift with the other texts in the batch.
MODEL_FILE = "onnx/model.onnx"
TOKENIZER_FILE = "tokenizer.json"
MAX_TOKENS = 512
BATCH_TOKENS = 768
MOST_THREADS = 4
CONNECT_SECONDS = 10


def fetch(name: str, file: str) -> Path:
    """Find a model's file in a folder or the hub's cache, or else download it."""
    if Path(name).is_dir():
        if not (Path(name) / file).is_file():
            raise UserError(f"The encoder's folder {name} has no {file}.")
        return Path(name) / file
    try:
        if isinstance(cached := hub.try_to_load_from_cache(name, file), str):
            return Path(cached)
        # A download retries for minutes when there is no network; this one request does not.
        hub.get_hf_file_metadata(hub.hf_hub_url(name, file), timeout=CONNECT_SECONDS)
        return Path(hub.hf_hub_download(name, file))
    except Exception as error:  # The hub's client and its HTTP library share no base class.
        cause = (str(error).strip() or type(error).__name__).splitlines()[0].rstrip(".")
        raise UserError(
            f"The model {name} could not be downloaded ({cause}). Connect to the internet and try again, "
            f"or set COMPOSES_ENCODER to a folder that holds {MODEL_FILE} and {TOKENIZER_FILE}."
        ) from error


class Encoder:
    def __init__(self, name: str) -> None:
        self.name = name
        self.tokenizer = Tokenizer.from_file(str(fetch(name, TOKENIZER_FILE)))
        self.tokenizer.no_padding()
        self.tokenizer.no_truncation()
        self._unknown = self.tokenizer.token_to_id(getattr(self.tokenizer.model, "unk_token", None) or "")

    @cached_property
    def _session(self) -> onnxruntime.InferenceSession:
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 3
        options.intra_op_num_threads = min(os.cpu_count() or 1, MOST_THREADS)
        # Idle threads would otherwise spin, and take the web server's core.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        path = fetch(self.name, MODEL_FILE)
        return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])

    def vocabulary(self) -> list[str]:
        """The whole words among the tokenizer's pieces, in its order."""
        pieces = self.tokenizer.get_vocab()
        return [p for p in sorted(pieces, key=pieces.__getitem__) if p.isascii() and p.isalpha()]

    def obstacle(self, text: str) -> str:
        """Why `text` cannot be encoded faithfully; empty if it can."""
        encoding = self.tokenizer.encode(text)
        if len(encoding) > MAX_TOKENS:
            return f"longer than the encoder's {MAX_TOKENS} tokens"
        spans = zip(encoding.ids, encoding.offsets, strict=True)
        unknown = [text[start:end] for piece, (start, end) in spans if piece == self._unknown]
        if unknown := list(filter(is_word, unknown)):
            return f"unknown to the encoder: {', '.join(dict.fromkeys(unknown))}"
        return "" if is_word(text) else "no words"

    def tokens(self, texts: Sequence[str]) -> Iterator[tuple[list[int], np.ndarray]]:
        """Yield indices into `texts` with their token vectors, of shape (texts, tokens, dims).

        A batch holds texts of one length, so nothing is padded and no text affects another.
        """
        encodings = self.tokenizer.encode_batch(list(texts))
        by_length = defaultdict(list)
        for index, encoding in enumerate(encodings):
            by_length[len(encoding)].append(index)
        wanted = [entry.name for entry in self._session.get_inputs()]
        for length, indices in by_length.items():
            size = max(1, BATCH_TOKENS // length)
            for start in range(0, len(indices), size):
                batch = indices[start : start + size]
                ids = np.array([encodings[index].ids for index in batch], dtype=np.int64)
                feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": 0 * ids}
                yield batch, self._session.run(None, {name: feed[name] for name in wanted})[0]

    def encode(self, texts: Sequence[str], progress: Progress = quiet) -> np.ndarray:
        """The mean of each text's token vectors, of shape (texts, dims)."""
        vectors: dict[int, np.ndarray] = {}
        for batch, tokens in self.tokens(texts):
            vectors.update(zip(batch, tokens.mean(axis=1), strict=True))
            progress(len(vectors) / len(texts), f"Encoding {len(texts):,} texts")
        return np.array([vectors[index] for index in range(len(texts))], dtype=np.float32)


@lru_cache(maxsize=1)
def load_encoder(name: str) -> Encoder:
    return Encoder(name)
