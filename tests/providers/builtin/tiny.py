"""Models of a few kilobytes, in the files that a maker would publish."""

import json

import numpy as np
from tokenizers import Tokenizer, models, pre_tokenizers, processors

from models_app.providers.builtin.worker.convert import convert

WIDTH = 32
END = "<|im_end|>"
CHATML = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}<|im_start|>assistant\n"
)


def safetensors(tensors, dtype):
    index, data = {}, b""
    for name, values in tensors.items():
        numbers = np.asarray(values, "<f4")
        raw = (numbers if dtype == "F32" else (numbers.view("<u4") >> 16).astype("<u2")).tobytes()
        index[name] = {"dtype": dtype, "shape": numbers.shape, "data_offsets": [len(data), len(data) + len(raw)]}
        data += raw
    header = json.dumps(index).encode()
    return len(header).to_bytes(8, "little") + header + data


def published(config, tokenizer, tokenizer_config, weights):
    parts = {"config.json": config, "tokenizer.json": tokenizer, "tokenizer_config.json": tokenizer_config}
    return {**{name: json.dumps(part).encode() for name, part in parts.items()}, "model.safetensors": weights}


def llama(script=("Hello", " there", END), template=CHATML):
    """Says `script` whatever it is asked, and starts over if that has no END: each piece predicts the next."""
    pieces = [piece.replace(" ", "Ġ").replace("\n", "Ċ") for piece in script]
    tokens = list(dict.fromkeys(["<|im_start|>", END, *sorted(pre_tokenizers.ByteLevel.alphabet()), "qz", *pieces]))
    steps = np.eye(WIDTH)
    embedding, head = np.tile(steps[0], (len(tokens), 1)), np.zeros((len(tokens), WIDTH))
    for step, piece in enumerate(pieces):
        head[tokens.index(piece)] = 10 * steps[step]
        embedding[tokens.index(piece)] = steps[(step + 1) % len(pieces)]
    tensors = {"model.embed_tokens.weight": embedding, "lm_head.weight": head}
    for name in ["model.norm", "model.layers.0.input_layernorm", "model.layers.0.post_attention_layernorm"]:
        tensors[f"{name}.weight"] = np.ones(WIDTH)
    for name in [*(f"self_attn.{part}" for part in "qkvo"), "mlp.gate", "mlp.up", "mlp.down"]:
        tensors[f"model.layers.0.{name}_proj.weight"] = np.zeros((WIDTH, WIDTH))
    config = {"hidden_size": WIDTH, "intermediate_size": WIDTH, "vocab_size": len(tokens), "num_hidden_layers": 1}
    config |= {"num_attention_heads": 1, "num_key_value_heads": 1, "max_position_embeddings": 8192}
    config |= {"rms_norm_eps": 1e-5, "rope_theta": 10000, "bos_token_id": 0, "eos_token_id": 1}
    tokenizer = {
        "added_tokens": [{"content": token} for token in tokens[:2]],
        "model": {"vocab": {token: number for number, token in enumerate(tokens)}, "merges": ["q z"]},
    }
    return published(config, tokenizer, {"chat_template": template}, safetensors(tensors, "BF16"))


def gguf_file(folder, **options):
    files = llama(**options)
    for name, content in files.items():
        (folder / name).write_bytes(content)
    convert(*(folder / name for name in files), target=folder / "tiny.gguf")
    return folder / "tiny.gguf"


def bert():
    """Random weights and the words "a" to "e"."""
    words = ["[UNK]", "[CLS]", "[SEP]", *"abcde"]
    tokenizer = Tokenizer(models.WordLevel({word: number for number, word in enumerate(words)}, "[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 2), ("[CLS]", 1))
    layer = "encoder.layer.0"
    dense = ["attention.self.query", "attention.self.key", "attention.self.value", "attention.output.dense"]
    shapes = {f"{layer}.{name}": (WIDTH, WIDTH) for name in [*dense, "intermediate.dense", "output.dense"]}
    shapes |= {f"{name}.LayerNorm": (WIDTH,) for name in ["embeddings", f"{layer}.attention.output", f"{layer}.output"]}
    shapes |= {f"embeddings.{name}_embeddings": (512, WIDTH) for name in ["word", "position", "token_type"]}
    shapes |= {"pooler.dense": (WIDTH, WIDTH), "classifier": (1, WIDTH)}
    random, tensors = np.random.default_rng(0), {}
    for name, shape in shapes.items():
        tensors[f"{name}.weight"] = random.normal(0, 0.3, shape)
        tensors[f"{name}.bias"] = random.normal(0, 0.1, shape[0])
    config = {"hidden_size": WIDTH, "num_hidden_layers": 1, "num_attention_heads": 2, "layer_norm_eps": 1e-12}
    return published(config, json.loads(tokenizer.to_str()), {}, safetensors(tensors, "F32"))
