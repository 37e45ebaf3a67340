"""The two LSTM models: stacked without attention, and bidirectional with Bahdanau's."""

from collections.abc import Iterator
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from .network import Network, Shape, State
from .settings import AttentionSettings, StackedSettings
from .tokens import Linear, Tokens
from .vocabulary import PAD

_TANH_ELEMENTS = 2**19


class Lstm(nn.Module):
    """One layer. Its state, [sentences, 2, width], holds the output and the cell.

    The bias is the weight of an extra input that is 1 on tokens and 0 on padding. A zero state
    then stays zero through leading padding, which spares torch's far slower packed sequences.
    """

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(inputs + 1, width, bias=False, batch_first=True)
        with torch.no_grad():
            self.lstm.get_parameter("weight_ih_l0")[width : 2 * width, -1] = 1  # forget slowly

    def forward(
        self, x: Tensor, state: Tensor | None = None, real: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        x = F.pad(x, (0, 1), value=1)
        start = None if state is None else tuple(state.transpose(0, 1).contiguous().split(1))
        outputs, end = self.lstm(x if real is None else x * real[..., None], start)
        return outputs, torch.stack([part[0] for part in end], dim=1)


class StackedLstm(Network):
    """Sutskever et al. 2014: the encoder's last states are all that the decoder is told."""

    def __init__(self, settings: StackedSettings, shape: Shape) -> None:
        super().__init__(settings, shape)
        width = settings.width
        self.reverse_source = settings.reverse_source
        self.residual = settings.residual
        self.encoder = nn.ModuleList(Lstm(width, width) for _ in range(settings.layers))
        self.decoder = nn.ModuleList(Lstm(width, width) for _ in range(settings.layers))
        self.readout = (
            nn.Sequential(Linear(width, width), nn.LayerNorm(width))
            if settings.tied_embeddings
            else nn.Identity()
        )

    def encode(self, source: Tokens) -> State:
        ids = source.grid.flip(1)
        if not self.reverse_source:
            ids = source.grid.gather(1, (source.grid != PAD).byte().argsort(dim=1, stable=True))
        x = self.embed(self.source_embedding, ids)
        _, states = self._run(self.encoder, x, [None] * len(self.encoder), ids != PAD)
        return State((), tuple(state[:, None] for state in states))

    def forward(self, source: Tokens, target: Tokens, maps: list[Tensor] | None = None) -> Tensor:
        x = self.embed(self.target_embedding, target.grid)
        x, _ = self._run(self.decoder, x, [state[:, 0] for state in self.encode(source).own])
        return self.readout(target.pack(x))

    def step(self, ids: Tensor, state: State) -> tuple[Tensor, State]:
        x = self.embed(self.target_embedding, ids.reshape(-1, 1))
        x, states = self._run(self.decoder, x, [part.flatten(0, 1) for part in state.own])
        own = tuple(part.unflatten(0, ids.shape) for part in states)
        return self.readout(x.reshape(*ids.shape, -1)), State((), own)

    def _run(
        self, layers: nn.ModuleList, x: Tensor, starts: list, real: Tensor | None = None
    ) -> tuple[Tensor, list[Tensor]]:
        x = self.dropout(x)
        ends = []
        for depth, (layer, start) in enumerate(zip(layers, starts, strict=True)):
            outputs, end = layer(x, start, real)
            x = self.dropout(outputs, residual=x if self.residual and depth else None)
            ends.append(end)
        return x, ends


class _Energies(torch.autograd.Function):
    """Computes its tanh again for the gradient: kept, that would fill gigabytes on characters.

    Going token by token, a CPU takes a few sentences at a time. Each token would otherwise leave a
    large hole in the heap, and those add up to gigabytes too.
    """

    @staticmethod
    def hidden(queries: Tensor, keys: Tensor) -> Iterator[tuple[slice, Tensor]]:
        """Runs of sentences, each with its tanh [sentences, queries, source, inner]."""
        in_runs = keys.is_cpu and queries.shape[1] == 1
        size = max(1, _TANH_ELEMENTS // keys[0].numel()) if in_runs else len(keys)
        for start in range(0, len(keys), size):
            rows = slice(start, start + size)
            yield rows, (queries[rows, :, None] + keys[rows, None]).tanh_()

    @staticmethod
    def forward(context: Any, queries: Tensor, keys: Tensor, score: Tensor) -> Tensor:
        context.save_for_backward(queries, keys, score)
        return torch.cat([hidden @ score for _, hidden in _Energies.hidden(queries, keys)])

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        queries, keys, score = context.saved_tensors
        for_queries, for_keys, for_score = torch.empty_like(queries), torch.empty_like(keys), []
        for rows, hidden in _Energies.hidden(queries, keys):
            for_score.append(gradient[rows].reshape(1, -1) @ hidden.flatten(0, 2))
            inner = torch.ops.aten.tanh_backward(gradient[rows, ..., None], hidden)
            torch.sum(inner, dim=2, out=for_queries[rows])
            torch.sum(inner, dim=1, out=for_keys[rows])
        return for_queries.mul_(score), for_keys.mul_(score), torch.cat(for_score).sum(dim=0)


class AdditiveAttention(nn.Module):
    """Bahdanau et al. 2015: the score of annotation h for state s is v . tanh(W s + U h)."""

    def __init__(self, width: int, inner: int) -> None:
        super().__init__()
        self.query = Linear(width, inner, bias=False)
        self.key = Linear(width, inner)
        self.score = nn.Parameter(torch.randn(inner) * inner**-0.5)

    def forward(self, states: Tensor, keys: Tensor, bias: Tensor) -> Tensor:
        """Weights [sentences, queries, source] for states [sentences, queries, width]."""
        energies = _Energies.apply(self.query(states), keys, self.score)
        return (energies + bias).softmax(dim=-1)


class BilstmAttention(Network):
    """With `input_feeding`, the previous state asks for the context that the decoder reads next.

    That is Bahdanau's order, and it makes training go token by token. Without it, the first
    decoder layer asks and the layers above read, so each runs over a whole sentence in one call.
    """

    def __init__(self, settings: AttentionSettings, shape: Shape) -> None:
        super().__init__(settings, shape)
        width = settings.width
        self.input_feeding = settings.input_feeding
        self.position_hints = settings.position_hints
        self.activation = torch.tanh if settings.activation == "tanh" else torch.relu
        self.forwards = nn.ModuleList(Lstm(width, width // 2) for _ in range(settings.layers))
        self.backwards = nn.ModuleList(Lstm(width, width // 2) for _ in range(settings.layers))
        self.bridge = Linear(width, width)
        self.attention = AdditiveAttention(width, settings.attention_width)
        reader = 0 if settings.input_feeding else 1
        self.decoder = nn.ModuleList(
            Lstm(2 * width if depth == reader else width, width)
            for depth in range(settings.decoder_depth)
        )
        self.readout = Linear(3 * width, width)
        self.memory_norm = nn.LayerNorm(width) if settings.residual else nn.Identity()
        self.output_norm = nn.LayerNorm(width) if settings.tied_embeddings else nn.Identity()
        self.residual = settings.residual

    def encode(self, source: Tokens) -> State:
        real = source.grid != PAD
        x = self.dropout(self.embed(self.source_embedding, source.grid))
        for forwards, backwards in zip(self.forwards, self.backwards, strict=True):
            behind = backwards(x.flip(1), real=real.flip(1))[0].flip(1)
            both = torch.cat([forwards(x)[0], behind], dim=2)
            x = self.dropout(both, residual=x if self.residual else None)
        memory = self.memory_norm(x)
        mean = (memory * real[..., None]).sum(dim=1) / real.sum(dim=1, keepdim=True)
        start = self.activation(self.bridge(mean))
        state = torch.stack([start, torch.zeros_like(start)], dim=1)[:, None]
        visible = real[:, None].to(memory.dtype).log()
        written = source.grid.new_zeros(len(real), 1, 1)
        shared = memory, self.attention.key(memory), visible, written
        return State(shared, (state,) * len(self.decoder))

    def forward(self, source: Tokens, target: Tokens, maps: list[Tensor] | None = None) -> Tensor:
        state = self.encode(source)
        x = self.dropout(self.embed(self.target_embedding, target.grid))[:, None]
        outputs, weights = [], []
        for part in x.split(1, dim=2) if self.input_feeding else [x]:
            output, weight, state = self._decode(part, state)
            outputs.append(output[:, 0])
            weights.append(weight)
        if maps is not None:
            maps.append(torch.cat(weights, dim=1))
        return self._read_out(target.pack(torch.cat(outputs, dim=1)))

    def step(self, ids: Tensor, state: State) -> tuple[Tensor, State]:
        outputs, _, state = self._decode(self.embed(self.target_embedding, ids)[:, :, None], state)
        return self._read_out(outputs[:, :, 0]), state

    def _decode(self, embedded: Tensor, state: State) -> tuple[Tensor, Tensor, State]:
        """Advance over `embedded` [sentences, hypotheses, length, width]."""
        memory, keys, bias, written = state.shared
        length = embedded.shape[2]
        if self.position_hints:
            places = written[0, 0] + torch.arange(length, device=self.device)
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
            x = self.dropout(outputs, residual=x if self.residual else None)
            ends.append(end)
        features = torch.cat([x, context, embedded.flatten(0, 1)], dim=2).unflatten(0, beams)
        own = tuple(end.unflatten(0, beams) for end in ends)
        return features, weights, State((*state.shared[:3], written + length), own)

    def _read_out(self, features: Tensor) -> Tensor:
        return self.output_norm(self.dropout(self.activation(self.readout(features))))
