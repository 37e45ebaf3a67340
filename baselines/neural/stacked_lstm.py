"""Stacked LSTMs without attention."""

from typing import Self

from pydantic import model_validator
from torch import Tensor, nn

from .lstm import Lstm
from .network import Network, Shape, Size, State
from .settings import Layers, NeuralSettings
from .tokens import Tokens
from .vocabulary import PAD


class StackedSettings(NeuralSettings):
    layers: Layers = 3
    reverse_source: bool = True
    residual: bool = True

    @model_validator(mode="after")
    def _check_depth(self) -> Self:
        if self.decoder_depth != self.layers:
            raise ValueError(
                "each decoder layer starts from its encoder layer's state. Set layers, "
                "and leave out decoder_layers"
            )
        return self


class StackedLstm(Network):
    """Sutskever et al. 2014: the encoder's last states are all that the decoder is told."""

    Settings = StackedSettings
    sizes = (
        Size(64, 3, None, 45_000, 0),
        Size(128, 3, None, 26_000, 4e5),
        Size(256, 3, None, 12_000, 4e6),
        Size(512, 3, None, 3_500, 4e7),
    )

    def __init__(self, settings: StackedSettings, shape: Shape) -> None:
        super().__init__(settings, shape)
        width = settings.width
        self.reverse_source = settings.reverse_source
        self.residual = settings.residual
        self.encoder = nn.ModuleList(Lstm(width, width) for _ in range(settings.layers))
        self.decoder = nn.ModuleList(Lstm(width, width) for _ in range(settings.layers))
        self.readout = (
            nn.Sequential(nn.Linear(width, width), nn.LayerNorm(width))
            if settings.tied_embeddings
            else nn.Identity()
        )

    def encode(self, source: Tokens) -> State:
        ids = source.grid.flip(1)
        if not self.reverse_source:
            ids = source.grid.gather(1, (source.grid != PAD).byte().argsort(dim=1, stable=True))
        x = self.embed(self.source_embedding, ids)
        _, states = self._run(self.encoder, x, [None] * len(self.encoder), ids != PAD)
        return State([], [state[:, None] for state in states])

    def forward(self, source: Tokens, target: Tokens) -> Tensor:
        x = self.embed(self.target_embedding, target.grid)
        x, _ = self._run(self.decoder, x, [state[:, 0] for state in self.encode(source).own])
        return self.readout(target.pack(x))

    def step(self, ids: Tensor, state: State) -> tuple[Tensor, State]:
        x = self.embed(self.target_embedding, ids.reshape(-1, 1))
        x, states = self._run(self.decoder, x, [part.flatten(0, 1) for part in state.own])
        own = [part.unflatten(0, ids.shape) for part in states]
        return self.readout(x.reshape(*ids.shape, -1)), State([], own)

    def _run(
        self, layers: nn.ModuleList, x: Tensor, starts: list, real: Tensor | None = None
    ) -> tuple[Tensor, list[Tensor]]:
        x = self.dropout(x)
        ends = []
        for depth, (layer, start) in enumerate(zip(layers, starts, strict=True)):
            outputs, end = layer(x, start, real)
            x = x + self.dropout(outputs) if self.residual and depth else self.dropout(outputs)
            ends.append(end)
        return x, ends
