"""The Transformer (Vaswani et al. 2017), with two optional aids for small corpora.

`position_hints` tells it at the outset what it would take epochs to find: attention falls off with
distance, and every token knows how much of the sentence is left. `shortcuts` blends each source
embedding with its neighbours' and also hands it straight to the decoder.
"""

import math
from typing import Any, Literal, Self

import torch
import torch.nn.functional as F
from pydantic import PositiveInt, model_validator
from torch import Tensor, nn

from .network import Network, Shape, Size, State
from .settings import NeuralSettings, Width
from .tokens import Tokens
from .vocabulary import PAD

_OVERRUN, _FURTHEST = 64, 512  # the range of "tokens left" that is told apart


class TransformerSettings(NeuralSettings):
    heads: PositiveInt = 4
    feed_forward: Width | None = None
    position_hints: bool = True
    shortcuts: bool = True
    norm: Literal["pre", "post"] = "pre"
    biases: bool = False
    attention_based_dropout: bool = False

    @model_validator(mode="after")
    def _check_heads(self) -> Self:
        if self.width % (multiple := math.lcm(2, self.heads)):
            raise ValueError(
                f"width={self.width} must be even and divisible by heads={self.heads}. "
                f"Make width a multiple of {multiple}"
            )
        return self


class Transformer(Network):
    Settings = TransformerSettings
    sizes = (
        Size(64, 2, 1, 50_000, 0),
        Size(128, 2, 2, 23_000, 4e5),
        Size(192, 3, 2, 15_000, 3e6),
        Size(256, 3, 2, 11_000, 8e6),
        Size(256, 6, 3, 7_000, 3e7),
        Size(384, 6, 4, 3_300, 1e8),
        Size(512, 6, 6, 1_600, 4e8),
    )

    def __init__(self, settings: TransformerSettings, shape: Shape) -> None:
        super().__init__(settings, shape)
        self.settings = settings
        self.encoder = nn.ModuleList(EncoderLayer(settings) for _ in range(settings.layers))
        self.decoder: Any = nn.ModuleList(
            DecoderLayer(settings, depth) for depth in range(settings.decoder_depth)
        )
        self.encoder_norm = nn.LayerNorm(self.width, bias=settings.biases)
        self.decoder_norm = nn.LayerNorm(self.width, bias=settings.biases)
        self.positions = nn.Buffer(sinusoids(torch.arange(_FURTHEST), self.width), persistent=False)
        # Fainter than the positions, and on other features.
        self.countdown = nn.Buffer(self.positions.roll(self.width // 4, 1) / 2, persistent=False)
        heads = torch.arange(settings.heads)[:, None, None] / settings.heads
        self.self_slopes = nn.Buffer(0.7 / 32**heads, persistent=False)
        self.cross_slopes = nn.Buffer(0.25 / 6**heads, persistent=False)
        if settings.shortcuts:
            self.left_share = nn.Parameter(torch.zeros(self.width))
            self.right_share = nn.Parameter(torch.zeros(self.width))
            self.direct_share = nn.Parameter(torch.full((self.width,), 0.5))

    def forward(self, source: Tokens, target: Tokens) -> Tensor:
        mask, *memory = self._encode(source) if self.training else self._encode_distinct(source)
        length = target.grid.shape[1]
        x = self.embed(self.target_embedding, target.ids)
        x = x + target.pack(self._position_encoding(mask, 0, length, self.length_ratio))
        return self._decode(self.dropout(x), target, 0, length, mask, memory)

    def encode(self, source: Tokens) -> "KeyValueCache":
        mask, *memory = self._encode(source)
        return KeyValueCache([mask, *memory], [part[:, None, :, :0] for part in memory])

    def step(self, ids: Tensor, state: Any) -> tuple[Tensor, State]:
        mask, *memory = state.shared
        start, state.length = state.length, state.length + 1
        x = self.embed(self.target_embedding, ids)
        x = x + self._position_encoding(mask, start, state.length, self.length_ratio)
        return self._decode(x, state, start, state.length, mask, memory), state

    def alignment(self, source: Tokens, target: Tokens) -> Tensor:
        """The last layer's, averaged over its heads."""
        calls: list[Any] = []
        attend = self.decoder[-1].cross_attention.attend
        with attend.register_forward_pre_hook(lambda _, arguments: calls.append(arguments)):
            self(source, target)
        query, key, _, bias = calls[0]
        return attention_weights(query, key, bias).mean(dim=1)

    def _encode(self, source: Tokens) -> list[Tensor]:
        """The padding's mask [sentences, 1, 1, source], then each decoder layer's key and value."""
        real = source.grid != PAD
        mask = real[:, None, None].to(self.source_embedding.dtype).log()  # 0, or minus infinity
        places = torch.arange(real.shape[1], device=self.device)
        embedded = self.embed(self.source_embedding, source.grid) * real[..., None]
        x = placed = embedded + self._position_encoding(mask, 0, len(places), ratio=1)
        if self.settings.shortcuts:
            wide = F.pad(embedded, (0, 0, 1, 1))
            x = x + wide[:, :-2] * (4 * self.left_share) + wide[:, 2:] * (4 * self.right_share)
        x = self.dropout(source.pack(x))
        bias = self._with_alibi(mask, places, places, self.self_slopes)
        for layer in self.encoder:
            x = layer(x, source, bias)
        x = self.encoder_norm(x)
        if self.settings.shortcuts:
            direct = F.layer_norm(source.pack(placed), (self.width,))
            x = x + self.dropout(self.direct_share * direct)
        if self.settings.attention_based_dropout and self.training:
            x = attention_based_dropout(x, source, torch.rand((), device=self.device))
        memory = (source.unpack(layer.memory_key_value(x)) for layer in self.decoder)
        heads = self.settings.heads
        return [mask, *(part for both in memory for part in split_heads(both, 2, heads))]

    def _encode_distinct(self, source: Tokens) -> list[Tensor]:
        """As `_encode`, but once for a sentence that repeats, as it does when rescoring."""
        distinct, rows = source.grid.unique(dim=0, return_inverse=True)
        return [part[rows] for part in self._encode(Tokens(distinct, self.device))]

    def _decode(
        self, x: Tensor, batch: "Batch", start: int, end: int, mask: Tensor, memory: list[Tensor]
    ) -> Tensor:
        """The decoder's outputs for the target positions from `start` up to `end`."""
        keys, sources = (torch.arange(n, device=self.device) for n in (end, mask.shape[-1]))
        queries = keys[start:]
        causal = x.new_full((1, 1, end - start, end), -torch.inf).triu(start + 1)
        self_bias = self._with_alibi(causal, queries, keys, self.self_slopes)
        cross_bias = self._with_alibi(mask, queries / self.length_ratio, sources, self.cross_slopes)
        for layer, key, value in zip(self.decoder, memory[::2], memory[1::2], strict=True):
            x = layer(x, batch, self_bias, key, value, cross_bias)
        return self.decoder_norm(x)

    def _position_encoding(self, mask: Tensor, start: int, end: int, ratio: float) -> Tensor:
        """[sentences, end - start, width], on a side with `ratio` tokens for each source token."""
        places = torch.arange(start, end, device=self.device)
        x = self.positions[start:end] if end <= _FURTHEST else sinusoids(places, self.width)
        x = x.to(mask.dtype).expand(len(mask), -1, -1)
        if not self.settings.position_hints:
            return x
        left = (mask[:, 0] == 0).sum(dim=2) - (places / ratio).long()
        return x + F.embedding((left + _OVERRUN).clamp(0, _FURTHEST - 1), self.countdown)

    def _with_alibi(self, mask: Tensor, queries: Tensor, keys: Tensor, slopes: Tensor) -> Tensor:
        """ALiBi (Press et al. 2022), in both directions: each head has its own slope."""
        if not self.settings.position_hints:
            return mask
        return mask + self.distance_bias(queries, keys, slopes)


class KeyValueCache(State):
    """`own` holds each layer's keys, then its values: [sentences, hypotheses, heads, length, size].

    The activations of a step are [sentences, hypotheses, width], and need no packing.
    """

    def attend(self, layer: int, query_key_value: Tensor, bias: Tensor) -> Tensor:
        """Remember the newest token's key and value, and let its query read them all."""
        size = self.own[0].shape[-1]
        query, *newest = query_key_value.unflatten(2, (3, -1, 1, size)).unbind(2)
        both = slice(2 * layer, 2 * layer + 2)
        self.own[both] = [torch.cat(pair, 3) for pair in zip(self.own[both], newest, strict=True)]
        query, key, value = (part.flatten(0, 1) for part in (query, *self.own[both]))
        mixed = F.scaled_dot_product_attention(query, key, value, attn_mask=bias)
        return mixed.reshape(*query_key_value.shape[:2], -1)

    def pack(self, x: Tensor) -> Tensor:
        return x

    unpack = pack


Batch = Tokens | KeyValueCache  # whole sentences, or one step of a search


class EncoderLayer(nn.Module):
    def __init__(self, settings: TransformerSettings) -> None:
        super().__init__()
        self.self_attention = SelfAttention(settings)
        self.feed_forward = FeedForward(settings)

    def forward(self, x: Tensor, batch: Tokens, bias: Tensor) -> Tensor:
        return self.feed_forward(self.self_attention(x, batch, bias))


class DecoderLayer(nn.Module):
    def __init__(self, settings: TransformerSettings, depth: int) -> None:
        super().__init__()
        self.self_attention = SelfAttention(settings, depth)
        self.memory_key_value = nn.Linear(settings.width, 2 * settings.width, settings.biases)
        self.cross_attention = CrossAttention(settings)
        self.feed_forward = FeedForward(settings)

    def forward(
        self, x: Tensor, batch: Batch, bias: Tensor, key: Tensor, value: Tensor, cross_bias: Tensor
    ) -> Tensor:
        x = self.self_attention(x, batch, bias)
        return self.feed_forward(self.cross_attention(x, batch, key, value, cross_bias))


class Sublayer(nn.Module):
    """A residual connection and a layer norm around two projections and a subclass's `mix`."""

    def __init__(self, settings: TransformerSettings, inner: int, parts: int = 1) -> None:
        super().__init__()
        self.heads = settings.heads
        self.norm_first = settings.norm == "pre"
        self.norm = nn.LayerNorm(settings.width, elementwise_affine=settings.biases)
        self.in_proj = nn.Linear(settings.width, parts * inner, settings.biases)
        self.out_proj = nn.Linear(inner, settings.width, settings.biases)
        self.dropout = nn.Dropout(settings.dropout)
        if settings.optimizer == "muon":
            nn.init.zeros_(self.out_proj.weight)
        else:
            nn.init.xavier_uniform_(self.in_proj.weight, gain=((1 + parts) / 2) ** 0.5)
            nn.init.xavier_uniform_(self.out_proj.weight)

    def forward(self, x: Tensor, *context: Any) -> Tensor:
        projected = self.in_proj(self.norm(x) if self.norm_first else x)
        x = self.dropout(self.out_proj(self.mix(projected, *context))).add_(x)
        return x if self.norm_first else self.norm(x)

    mix: Any


class SelfAttention(Sublayer):
    def __init__(self, settings: TransformerSettings, depth: int = 0) -> None:
        super().__init__(settings, settings.width, parts=3)
        self.attend = DotProductAttention()
        self.depth = depth

    def mix(self, query_key_value: Tensor, batch: Batch, bias: Tensor) -> Tensor:
        if isinstance(batch, KeyValueCache):
            return batch.attend(self.depth, query_key_value, bias)
        query, key, value = split_heads(batch.unpack(query_key_value), 3, self.heads)
        return batch.pack(merge_heads(self.attend(query, key, value, bias)))


class CrossAttention(Sublayer):
    def __init__(self, settings: TransformerSettings) -> None:
        super().__init__(settings, settings.width)
        self.attend = DotProductAttention()

    def mix(self, query: Tensor, batch: Batch, key: Tensor, value: Tensor, bias: Tensor) -> Tensor:
        query = batch.unpack(query).unflatten(2, (self.heads, -1)).transpose(1, 2)
        return batch.pack(merge_heads(self.attend(query, key, value, bias)))


class FeedForward(Sublayer):
    def __init__(self, settings: TransformerSettings) -> None:
        super().__init__(settings, settings.feed_forward or 3 * settings.width)

    def mix(self, x: Tensor) -> Tensor:
        return x.relu_()


class DotProductAttention(nn.Module):
    """`attention_weights(query, key, bias) @ value`, on [sentences, heads, length, size]."""

    def forward(self, query: Tensor, key: Tensor, value: Tensor, bias: Tensor) -> Tensor:
        return F.scaled_dot_product_attention(query, key, value, attn_mask=bias)


def attention_weights(query: Tensor, key: Tensor, bias: Tensor) -> Tensor:
    return torch.add(bias, query @ key.mT, alpha=key.shape[-1] ** -0.5).softmax(dim=-1)


def split_heads(x: Tensor, parts: int, heads: int) -> list[Tensor]:
    """[sentences, length, parts * width] to `parts` of [sentences, heads, length, size]."""
    return [part.transpose(1, 2) for part in x.unflatten(2, (parts, heads, -1)).unbind(2)]


def merge_heads(x: Tensor) -> Tensor:
    return x.transpose(1, 2).flatten(2)


def sinusoids(places: Tensor, width: int) -> Tensor:
    """[places, width]: the sines of each position at falling frequencies, then the cosines."""
    angles = places[:, None] * 10000 ** -(torch.arange(0, width, 2, device=places.device) / width)
    return torch.cat([angles.sin(), angles.cos()], dim=1)


def attention_based_dropout(memory: Tensor, source: Tokens, draw: Tensor) -> Tensor:
    """Choe and Shim's (2019) layer, over a sentence's tokens instead of an image's pixels.

    A token's attention is the mean of its features. Three training steps in four hide the tokens
    that have 80% or more of the sentence's peak; the fourth scales each by the sigmoid of its own.
    """
    attention = source.unpack(memory).mean(dim=2, keepdim=True)
    padding = source.grid[..., None] == PAD
    low = attention.masked_fill(padding, torch.inf).amin(dim=1, keepdim=True).clamp(max=0)
    peak = attention.masked_fill(padding, -torch.inf).amax(dim=1, keepdim=True)
    weak = attention - low < 0.8 * (peak - low)
    return memory * source.pack(torch.where(draw < 0.75, weak, attention.sigmoid()))
