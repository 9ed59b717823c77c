"""A tiny BERT checkpoint with chosen word vectors, so that no test downloads a model."""

import json

import numpy as np
from safetensors.numpy import save_file
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

SIZE = 32
GROUPS = [
    "bird birds species wren wrens gull gulls owl owls heron finch plumage nest vögel eule möwe",
    "tool tools hammer hammers chisel saw drill handle werkzeug säge",
    "cake cakes bread oven flour kuchen",
]


def write_encoder(folder, groups=GROUPS, noise=0.01):
    """Words of one group are alike. With little `noise`, the layer passes their vectors on."""
    draw = np.random.default_rng(0)

    def random(*shape, scale=noise):
        return (scale * draw.normal(size=shape)).astype(np.float32)

    vectors = {"[UNK]": random(SIZE)}
    for group in groups:
        centre = random(SIZE, scale=1)
        vectors |= {word: centre + random(SIZE, scale=0.3) for word in group.split()}
    weights = {
        "embeddings.word_embeddings.weight": np.stack(list(vectors.values())),
        "embeddings.position_embeddings.weight": random(64, SIZE),
        "embeddings.token_type_embeddings.weight": random(2, SIZE),
    }
    layer = "encoder.layer.0"
    dense = [f"attention.self.{part}" for part in ("query", "key", "value")]
    for name in (*dense, "attention.output.dense", "intermediate.dense", "output.dense"):
        weights |= {
            f"{layer}.{name}.weight": random(SIZE, SIZE),
            f"{layer}.{name}.bias": random(SIZE),
        }
    for name in ("embeddings", f"{layer}.attention.output", f"{layer}.output"):
        weights[f"{name}.LayerNorm.weight"] = 1 + random(SIZE)
        weights[f"{name}.LayerNorm.bias"] = random(SIZE)
    config = {
        "model_type": "bert",
        "hidden_act": "gelu",
        "layer_norm_eps": 0.1,
        "hidden_size": SIZE,
        "intermediate_size": SIZE,
        "vocab_size": len(vectors),
        "num_hidden_layers": 1,
        "num_attention_heads": 2,
        "max_position_embeddings": 64,
    }
    tokenizer = Tokenizer(models.WordLevel({word: n for n, word in enumerate(vectors)}, "[UNK]"))
    tokenizer.normalizer = normalizers.Lowercase()
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    folder.mkdir(parents=True)
    save_file(weights, folder / "model.safetensors")
    (folder / "config.json").write_text(json.dumps(config))
    tokenizer.save(str(folder / "tokenizer.json"))
    return str(folder)
