"""A bidirectional LSTM encoder, and an LSTM decoder with Bahdanau's attention."""

from typing import Literal, Self

import torch
from pydantic import model_validator
from torch import Tensor, nn

from .lstm import Lstm
from .network import Network, Shape, Size, State
from .settings import NeuralSettings, Width
from .tokens import Tokens
from .vocabulary import PAD


class AttentionSettings(NeuralSettings):
    attention_width: Width = 64
    position_hints: bool = True
    input_feeding: bool = False
    activation: Literal["tanh", "relu"] = "tanh"
    residual: bool = True

    @model_validator(mode="after")
    def _check_width(self) -> Self:
        if self.width % 2:
            raise ValueError(f"width={self.width} must be even, since each direction gets half")
        return self


class AdditiveAttention(nn.Module):
    """Bahdanau et al. 2015: the score of annotation h for state s is v . tanh(W s + U h)."""

    def __init__(self, width: int, inner: int) -> None:
        super().__init__()
        self.query = nn.Linear(width, inner, bias=False)
        self.key = nn.Linear(width, inner)
        self.score = nn.Parameter(torch.randn(inner) * inner**-0.5)

    def forward(self, states: Tensor, keys: Tensor, bias: Tensor) -> Tensor:
        """Weights [sentences, queries, source] for states [sentences, queries, width]."""
        return (self.energies(self.query(states), keys) + bias).softmax(dim=-1)

    def energies(self, queries: Tensor, keys: Tensor) -> Tensor:
        return (queries[:, :, None] + keys[:, None]).tanh() @ self.score


class BilstmAttention(Network):
    """With `input_feeding`, the previous state asks for the context that the decoder reads next.

    That is Bahdanau's order, and it makes training go token by token. Without it, the first
    decoder layer asks and the layers above read, so each runs over a whole sentence in one call.
    """

    Settings = AttentionSettings
    sizes = (
        Size(64, 1, 1, 50_000, 0),
        Size(128, 1, 2, 28_000, 4e5),
        Size(192, 1, 2, 19_000, 3e6),
        Size(256, 2, 2, 12_000, 8e6),
        Size(512, 2, 2, 3_500, 6e7),
    )

    def __init__(self, settings: AttentionSettings, shape: Shape) -> None:
        super().__init__(settings, shape)
        width = settings.width
        self.input_feeding = settings.input_feeding
        self.position_hints = settings.position_hints
        self.activation = torch.tanh if settings.activation == "tanh" else torch.relu
        self.forwards = nn.ModuleList(Lstm(width, width // 2) for _ in range(settings.layers))
        self.backwards = nn.ModuleList(Lstm(width, width // 2) for _ in range(settings.layers))
        self.bridge = nn.Linear(width, width)
        self.attention = AdditiveAttention(width, settings.attention_width)
        reader = 0 if settings.input_feeding else 1
        self.decoder = nn.ModuleList(
            Lstm(2 * width if depth == reader else width, width)
            for depth in range(settings.decoder_depth)
        )
        self.readout = nn.Linear(3 * width, width)
        self.memory_norm = nn.LayerNorm(width) if settings.residual else nn.Identity()
        self.output_norm = nn.LayerNorm(width) if settings.tied_embeddings else nn.Identity()
        self.residual = settings.residual

    def encode(self, source: Tokens) -> State:
        real = source.grid != PAD
        x = self.dropout(self.embed(self.source_embedding, source.grid))
        for forwards, backwards in zip(self.forwards, self.backwards, strict=True):
            behind = backwards(x.flip(1), real=real.flip(1))[0].flip(1)
            both = torch.cat([forwards(x)[0], behind], dim=2)
            x = x + self.dropout(both) if self.residual else self.dropout(both)
        memory = self.memory_norm(x)
        mean = (memory * real[..., None]).sum(dim=1) / real.sum(dim=1, keepdim=True)
        start = self.activation(self.bridge(mean))
        state = torch.stack([start, torch.zeros_like(start)], dim=1)[:, None]
        mask = real[:, None].to(memory.dtype).log()  # 0, or minus infinity
        return State([memory, self.attention.key(memory), mask], [state] * len(self.decoder))

    def forward(self, source: Tokens, target: Tokens) -> Tensor:
        return self._read_out(target.pack(torch.cat(self._force(source, target)[0], dim=2)[:, 0]))

    def alignment(self, source: Tokens, target: Tokens) -> Tensor:
        return torch.cat(self._force(source, target)[1], dim=1)

    def step(self, ids: Tensor, state: State) -> tuple[Tensor, State]:
        outputs, _, state = self._decode(self.embed(self.target_embedding, ids)[:, :, None], state)
        return self._read_out(outputs[:, :, 0]), state

    def _force(self, source: Tokens, target: Tokens) -> tuple[list[Tensor], list[Tensor]]:
        """The features and the attention weights along a given target, in runs of tokens."""
        state = self.encode(source)
        x = self.dropout(self.embed(self.target_embedding, target.grid))[:, None]
        outputs, weights = [], []
        for part in x.split(1, dim=2) if self.input_feeding else [x]:
            output, weight, state = self._decode(part, state)
            outputs.append(output)
            weights.append(weight)
        return outputs, weights

    def _decode(self, embedded: Tensor, state: State) -> tuple[Tensor, Tensor, State]:
        """Advance over `embedded` [sentences, hypotheses, length, width]."""
        memory, keys, bias = state.shared
        length = state.length + embedded.shape[2]
        if self.position_hints:
            places = torch.arange(state.length, length, device=self.device)
            sources = torch.arange(memory.shape[1], device=self.device)
            bias = bias + self.distance_bias(places / self.length_ratio, sources, 0.12)
        beams = embedded.shape[:2]
        starts = [part.flatten(0, 1) for part in state.own]
        x = embedded.flatten(0, 1)
        ends = []
        if self.input_feeding:
            query = starts[-1][:, :1]
        else:
            x, end = self.decoder[0](x, starts[0])
            query = x = self.dropout(x)
            ends.append(end)
        weights = self.attention(query.reshape(len(memory), -1, self.width), keys, bias)
        context = (weights @ memory).view(x.shape)
        for above, depth in enumerate(range(len(ends), len(self.decoder))):
            outputs, end = self.decoder[depth](
                x if above else torch.cat([x, context], 2), starts[depth]
            )
            x = x + self.dropout(outputs) if self.residual else self.dropout(outputs)
            ends.append(end)
        features = torch.cat([x, context, embedded.flatten(0, 1)], dim=2).unflatten(0, beams)
        own = [end.unflatten(0, beams) for end in ends]
        return features, weights, State(state.shared, own, length)

    def _read_out(self, features: Tensor) -> Tensor:
        return self.output_norm(self.dropout(self.activation(self.readout(features))))
