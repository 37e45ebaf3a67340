"""The Transformer (Vaswani et al. 2017), with two optional aids for small corpora.

`position_hints` tells it at the outset what it would take epochs to find: attention falls off with
distance, and every token knows how much of the sentence is left. `shortcuts` blends each source
embedding with its neighbours' and also hands it straight to the decoder.
"""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from .cpu import History
from .network import Network, Shape, State
from .settings import TransformerSettings
from .tokens import Dropout, Linear, Tokens, rounded
from .vocabulary import PAD

Mixer = Callable[[Tensor], Tensor]
_OVERRUN, _FURTHEST = 64, 512  # the range of "tokens left" that is told apart


@lru_cache(maxsize=32)
def waves(length: int, width: int, device: torch.device, dtype: torch.dtype) -> Tensor:
    """[length, width]: the sines of each position at falling frequencies, then the cosines."""
    angles = torch.arange(length)[:, None] * 10000 ** -(torch.arange(0, width, 2) / width)
    return torch.cat([angles.sin(), angles.cos()], dim=1).to(device, dtype)


@lru_cache(maxsize=8)
def _countdown(width: int, device: torch.device, dtype: torch.dtype) -> Tensor:
    """Waves for the tokens left, fainter than those for positions and on other features."""
    return waves(_FURTHEST, width, device, dtype).roll(width // 4, dims=1) / 2


def _split_heads(x: Tensor, parts: int, heads: int) -> tuple[Tensor, ...]:
    """[sentences, length, parts * width] to `parts` of [sentences, heads, length, size]."""
    return tuple(part.transpose(1, 2) for part in x.unflatten(2, (parts, heads, -1)).unbind(2))


def _attend(
    query: Tensor, key: Tensor, value: Tensor, bias: Tensor, maps: list[Tensor] | None = None
) -> Tensor:
    """[sentences, queries, width]. On a CPU, torch's fused attention is up to 8 times slower."""
    weights = torch.add(bias, query @ key.mT, alpha=key.shape[-1] ** -0.5).softmax(dim=-1)
    if maps is not None:
        maps.append(weights.mean(dim=1))
    return (weights @ value).transpose(1, 2).flatten(2)


class Block(nn.Module):
    """A residual block: project, mix (attention, or a ReLU), project back."""

    def __init__(self, settings: TransformerSettings, inner: int, parts: int = 1) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(settings.width, elementwise_affine=settings.biases)
        self.norm_first = settings.norm == "pre"
        self.into = Linear(settings.width, parts * inner, settings.biases)
        self.back = Linear(inner, settings.width, settings.biases)
        if settings.optimizer == "muon":
            nn.init.zeros_(self.back.weight)
        else:
            nn.init.xavier_uniform_(self.into.weight, gain=((1 + parts) / 2) ** 0.5)
            nn.init.xavier_uniform_(self.back.weight)

    def forward(self, x: Tensor, mix: Mixer, dropout: Dropout) -> Tensor:
        x = dropout(self.back(mix(self.into(self.norm(x) if self.norm_first else x))), residual=x)
        return x if self.norm_first else self.norm(x)


class Layer(nn.Module):
    def __init__(self, settings: TransformerSettings, reads_source: bool) -> None:
        super().__init__()
        self.within = Block(settings, settings.width, parts=3)
        if reads_source:
            self.memory = Linear(settings.width, 2 * settings.width, settings.biases)
            self.across = Block(settings, settings.width)
        self.feed = Block(settings, settings.feed_forward or 3 * settings.width)

    def forward(
        self, x: Tensor, dropout: Dropout, within: Mixer, across: Mixer | None = None
    ) -> Tensor:
        x = self.within(x, within, dropout)
        if across is not None:
            x = self.across(x, across, dropout)
        return self.feed(x, torch.relu_, dropout)


def attention_based_dropout(memory: Tensor, source: Tokens, draw: float) -> Tensor:
    """Choe and Shim's (2019) layer, over a sentence's tokens instead of an image's pixels.

    A token's attention is the mean of its features. Three training steps in four hide the tokens
    that have 80% or more of the sentence's peak; the fourth scales each by the sigmoid of its own.
    """
    attention = source.unpack(memory).mean(dim=2, keepdim=True)
    if draw >= 0.75:
        return memory * source.pack(attention.sigmoid())
    padding = source.grid[..., None] == PAD
    low = attention.masked_fill(padding, torch.inf).amin(dim=1, keepdim=True).clamp(max=0)
    peak = attention.masked_fill(padding, -torch.inf).amax(dim=1, keepdim=True)
    return memory * source.pack(attention - low < 0.8 * (peak - low))


class Transformer(Network):
    def __init__(self, settings: TransformerSettings, shape: Shape) -> None:
        super().__init__(settings, shape)
        self.settings = settings
        self.heads = settings.heads
        self.encoder: Any = nn.ModuleList(Layer(settings, False) for _ in range(settings.layers))
        self.decoder: Any = nn.ModuleList(
            Layer(settings, True) for _ in range(settings.decoder_depth)
        )
        self.encoder_norm = nn.LayerNorm(self.width, bias=settings.biases)
        self.decoder_norm = nn.LayerNorm(self.width, bias=settings.biases)
        if settings.shortcuts:
            self.left_share = nn.Parameter(torch.zeros(self.width))
            self.right_share = nn.Parameter(torch.zeros(self.width))
            self.direct_share = nn.Parameter(torch.full((self.width,), 0.5))

    def encode(self, source: Tokens) -> State:
        keys, values, visible = self._encode(source)
        keys = [key.mT.contiguous().mT for key in keys]  # the layout that multiplies fastest
        values = [value.contiguous() for value in values]
        capacity = int(1.5 * self.length_ratio * source.count)
        history = History(len(self.decoder), self.heads, values[0], capacity)
        return State((visible, *keys, *values), (source.grid[:, None, :0],), history)

    def forward(self, source: Tokens, target: Tokens, maps: list[Tensor] | None = None) -> Tensor:
        keys, values, visible = self._encode(source)
        length = target.grid.shape[1]
        places = torch.arange(length, device=self.device)
        x = self.embed(self.target_embedding, target.ids)
        x = x + target.pack(self._positions(visible, 0, length, self.length_ratio))
        x = self.dropout(x)
        future = x.new_full((length, length), -torch.inf).triu(1)
        within = partial(self._attend_within, target, self._near(future, places, places))
        bias = self._diagonal(visible, places)

        def across(key: Tensor, value: Tensor, x: Tensor) -> Tensor:
            (query,) = _split_heads(target.unpack(x), 1, self.heads)
            return target.pack(_attend(query, key, value, bias, maps))

        for layer, key, value in zip(self.decoder, keys, values, strict=True):
            x = layer(x, self.dropout, within, partial(across, key, value))
        return self.decoder_norm(x)

    def step(self, ids: Tensor, state: State) -> tuple[Tensor, State]:
        visible, *memories = state.shared
        (entries,), history = state.own, state.common
        length = entries.shape[2]
        places = torch.arange(length + 1, device=self.device)
        past = self._near(visible.new_zeros(1, 1, length + 1), places[-1:], places)
        entries = history.advance(entries, past[:, 0])
        bias = self._diagonal(visible, places[-1:])

        def across(key: Tensor, value: Tensor, x: Tensor) -> Tensor:
            return _attend(x.unflatten(2, (self.heads, -1)).transpose(1, 2), key, value, bias)

        x = self.embed(self.target_embedding, ids)
        x = x + self._positions(visible, length, length + 1, self.length_ratio)
        for index, layer in enumerate(self.decoder):
            memory = memories[index :: len(self.decoder)]
            x = layer(x, self.dropout, partial(history.attend, index), partial(across, *memory))
        return self.decoder_norm(x), State(state.shared, (entries,), history)

    def _encode(self, source: Tokens) -> tuple[list[Tensor], list[Tensor], Tensor]:
        """Each decoder layer's keys and values, and a bias [sentences, 1, 1, source] on padding."""
        real = source.grid != PAD
        visible = real[:, None, None].to(self.source_embedding.dtype).log()
        places = torch.arange(real.shape[1], device=self.device)
        embedded = self.embed(self.source_embedding, source.grid) * real[..., None]
        x = placed = embedded + self._positions(visible, 0, len(places), ratio=1)
        if self.settings.shortcuts:
            wide = F.pad(embedded, (0, 0, 1, 1))
            x = x + wide[:, :-2] * (4 * self.left_share) + wide[:, 2:] * (4 * self.right_share)
        x = self.dropout(source.pack(x))
        within = partial(self._attend_within, source, self._near(visible, places, places))
        for layer in self.encoder:
            x = layer(x, self.dropout, within)
        x = self.encoder_norm(x)
        if self.settings.shortcuts:
            direct = F.layer_norm(source.pack(placed), (self.width,))
            x = self.dropout(self.direct_share * direct, residual=x)
        if self.settings.attention_based_dropout and self.training:
            x = attention_based_dropout(x, source, self.dropout.random.random())
        pairs = [
            _split_heads(source.unpack(each.memory(x)), 2, self.heads) for each in self.decoder
        ]
        return [key for key, _ in pairs], [value for _, value in pairs], visible

    def _attend_within(self, tokens: Tokens, bias: Tensor, x: Tensor) -> Tensor:
        query, key, value = _split_heads(tokens.unpack(x), 3, self.heads)
        return tokens.pack(_attend(query, key, value, bias))

    def _positions(self, visible: Tensor, start: int, end: int, ratio: float) -> Tensor:
        """[sentences, end - start, width], on a side with `ratio` tokens for each source token."""
        table = waves(rounded(max(end, _FURTHEST)), self.width, self.device, visible.dtype)
        if not self.settings.position_hints:
            return table[start:end].expand(len(visible), -1, -1)
        done = (torch.arange(start, end, device=self.device) / ratio).long()
        left = (visible[:, 0] == 0).sum(dim=2) - done
        countdown = _countdown(self.width, self.device, visible.dtype)
        return table[start:end] + F.embedding((left + _OVERRUN).clamp(0, _FURTHEST - 1), countdown)

    def _near(self, bias: Tensor, queries: Tensor, keys: Tensor) -> Tensor:
        """ALiBi (Press et al. 2022), in both directions."""
        if not self.settings.position_hints:
            return bias
        return bias + self.distance_bias(queries, keys, 0.7 / 32 ** self._head_shares())

    def _diagonal(self, visible: Tensor, places: Tensor) -> Tensor:
        if not self.settings.position_hints:
            return visible
        keys = torch.arange(visible.shape[-1], device=self.device)
        slopes = 0.25 / 6 ** self._head_shares()
        return visible + self.distance_bias(places / self.length_ratio, keys, slopes)

    def _head_shares(self) -> Tensor:
        return torch.arange(self.heads, device=self.device)[:, None, None] / self.heads
