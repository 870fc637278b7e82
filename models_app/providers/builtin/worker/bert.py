"""BERT in NumPy, one text at a time: the whole of what the embedding and rerank models need."""

import json
from pathlib import Path

import numpy as np
from tokenizers import Encoding, Tokenizer

from .safetensors import Array, mapped

WORDS = "embeddings.word_embeddings.weight"
CHARACTERS_PER_TOKEN = 32  # far above real text; spares tokenizing a book to keep its first page


class Bert:
    def __init__(self, files: list[str], window: int) -> None:
        config, tokenizer, _, weights = files
        self.shape = json.loads(Path(config).read_bytes())
        self.window = window
        self.tokenizer = Tokenizer.from_file(tokenizer)
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(window)
        # Fast products need aligned numbers, which may take a copy. The table of words is large, and only looked up.
        self.weights = {
            name.removeprefix("bert."): values if name.endswith(WORDS) else np.require(values, requirements="A")
            for name, values in mapped(Path(weights)).items()
        }

    def tokenize(self, text: str, pair: str | None = None) -> Encoding:
        """One text or a pair, cut to the window."""
        return self.tokenizer.encode(self.clean(text), pair and self.clean(pair))

    def clean(self, text: str) -> str:
        """JSON can carry half a surrogate pair, which the tokenizer rejects."""
        return text.strip()[: self.window * CHARACTERS_PER_TOKEN].encode(errors="replace").decode()

    def embed(self, tokens: Encoding) -> Array:
        """The mean of the tokens' states, at length one."""
        mean = self.states(tokens).mean(axis=0)
        return np.asarray(mean / np.linalg.norm(mean), dtype="<f4")

    def relevance(self, tokens: Encoding) -> float:
        """From 0 to 1, for a query paired with a document."""
        logit = self.dense("classifier", np.tanh(self.dense("pooler.dense", self.states(tokens)[0])))
        return float(1 / (1 + np.exp(-float(logit[0]))))

    def states(self, tokens: Encoding) -> Array:
        x = (
            self.weights[WORDS][tokens.ids]
            + self.weights["embeddings.position_embeddings.weight"][: len(tokens)]
            + self.weights["embeddings.token_type_embeddings.weight"][tokens.type_ids]
        )
        x = self.normalise("embeddings.LayerNorm", x)
        for number in range(self.shape["num_hidden_layers"]):
            layer = f"encoder.layer.{number}"
            x += self.dense(f"{layer}.attention.output.dense", self.attend(f"{layer}.attention.self", x))
            x = self.normalise(f"{layer}.attention.output.LayerNorm", x)
            x += self.dense(f"{layer}.output.dense", gelu(self.dense(f"{layer}.intermediate.dense", x)))
            x = self.normalise(f"{layer}.output.LayerNorm", x)
        return x

    def attend(self, name: str, x: Array) -> Array:
        query, key, value = (
            self.dense(f"{name}.{part}", x).reshape(len(x), self.shape["num_attention_heads"], -1).swapaxes(0, 1)
            for part in ("query", "key", "value")
        )
        scores = (query * query.shape[-1] ** -0.5) @ key.swapaxes(1, 2)
        scores -= scores.max(axis=-1, keepdims=True)
        np.exp(scores, out=scores)
        mixed: Array = scores @ value / scores.sum(axis=-1, keepdims=True)
        return mixed.swapaxes(0, 1).reshape(x.shape)

    def dense(self, name: str, x: Array) -> Array:
        return np.asarray(x @ self.weights[f"{name}.weight"].T + self.weights[f"{name}.bias"])

    def normalise(self, name: str, x: Array) -> Array:
        x = (x - x.mean(axis=-1, keepdims=True)) / np.sqrt(x.var(axis=-1, keepdims=True) + self.shape["layer_norm_eps"])
        return np.asarray(x * self.weights[f"{name}.weight"] + self.weights[f"{name}.bias"])


def gelu(x: Array) -> Array:
    """The usual approximation, since NumPy has no error function."""
    return np.asarray(0.5 * x * (1 + np.tanh(x * (0.7978845608 + 0.0356774081 * x * x))))
