"""The LSTM layer that both recurrent networks are made of."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn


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
