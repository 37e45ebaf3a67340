"""The one training loop: its budget, evaluations and checkpoints, for any kind of network."""

import math
import sys
import time
from abc import ABC, abstractmethod
from contextlib import suppress
from typing import Any

import numpy as np
import torch
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn
from torch import Tensor

from mtkit.base.errors import InputError

from ..folder import NETWORK_WEIGHTS
from ..job import Job, is_main_process
from . import checkpoint
from .pictures import draw_curves
from .processes import agreed

_CHECKPOINT_SECONDS = 15
_READING_SECONDS = 0.5  # Reading the loss makes a GPU and Python wait for each other.
_EVALUATION_SHARE = 0.04  # of a time budget
_FEWEST_STEPS = 100  # A time budget that buys fewer is worth a warning.
_EXIT_SECONDS = 1.3  # for Python to unload torch, whose CUDA build takes longest


class Loop(ABC):
    """Spends a budget of minutes, steps or epochs, whichever ends first.

    Every random draw follows from the seed and the step, so a checkpoint holds no generator.
    `settings` has `steps`, `epochs`, `evaluations`, `patience` and `learning_rate`.
    """

    memory_advice: str  # ends the sentence "Train again with ..."

    def __init__(self, job: Job, settings: Any, device: torch.device) -> None:
        self.job, self.settings = job, settings
        self.position = checkpoint.Position(next_evaluation=1 / settings.evaluations)
        self._unread_loss = torch.zeros((), device=device)
        self._batches: list[np.ndarray] = []
        self._closing_seconds = 0.0  # of the last evaluation, with its saves
        shown = is_main_process() and sys.stderr.isatty()
        self.console = Console(stderr=True, quiet=not shown, highlight=False, markup=False)

    @abstractmethod
    def _shuffled(self, epoch: int) -> list[np.ndarray]:
        """The rows of each batch of that epoch."""

    @abstractmethod
    def _learn(self, rows: np.ndarray) -> tuple[Tensor, int]:
        """Take one step. Gives this process's summed loss, and the number of its target tokens."""

    @abstractmethod
    def _weights(self) -> dict[str, Tensor]:
        """The weights to evaluate and keep."""

    @abstractmethod
    def _measure(self, weights: dict[str, Tensor]) -> dict[str, float]:
        """Their `dev_figures`, or nothing without a dev set."""

    @abstractmethod
    def _state(self) -> dict[str, Tensor]:
        """All that `_restore` needs to go on exactly."""

    @abstractmethod
    def _restore(self, state: dict[str, Tensor]) -> None: ...

    def resume(self) -> None:
        saved = checkpoint.load_checkpoint(self.job.out) if is_main_process() else None
        tensors, self.position = agreed(saved)  # type: ignore[misc]
        self._restore(tensors)
        self.console.print(f"Resuming at step {self.position.step}.")

    def run(self) -> None:
        columns = (BarColumn(), TaskProgressColumn(), TimeRemainingColumn())
        bar = Progress(
            *columns,
            TextColumn("{task.description}"),
            console=self.console,
            transient=True,
            disable=self.console.quiet,
            refresh_per_second=2,
        )
        try:
            with bar:
                self._loop(bar)
        except FloatingPointError:
            kept = "No weights had been saved yet."
            if (self.job.out / NETWORK_WEIGHTS).exists():
                kept = f"{self.job.out} keeps its last good weights, which you can still use."
            raise InputError(
                f"The loss became NaN or infinite by step {self.position.step}. {kept} Train "
                f"again with the setting learning_rate={self.settings.learning_rate / 4:g} or less."
            ) from None
        except torch.OutOfMemoryError:
            raise InputError(
                f"The GPU ran out of memory at step {self.position.step + 1}. Stop other programs "
                f"that use it, or train again with {self.memory_advice}."
            ) from None
        if is_main_process():
            checkpoint.remove_checkpoint(self.job.out)

    def _loop(self, bar: Progress) -> None:
        position, settings = self.position, self.settings
        task = bar.add_task("", total=1)
        earlier_seconds, earlier_progress = position.seconds, position.progress
        began = time.monotonic()
        next_save, next_reading = began + _CHECKPOINT_SECONDS, began
        while position.progress < 1 and position.stale < (settings.patience or math.inf):
            before = time.monotonic()
            self._step()
            now = time.monotonic()
            position.seconds = earlier_seconds + now - self.job.started
            timed = agreed(self._time_progress(began, earlier_progress, now - before))
            counted = self._counted_progress()
            position.progress = min(1, max(position.progress, timed, counted))
            due = position.progress >= min(1, position.next_evaluation - 1e-9)
            if not due and now < next_reading:
                continue
            next_reading = now + _READING_SECONDS
            loss = self._read_loss()
            bar.update(task, completed=position.progress, description=f"loss {loss:.2f}")
            if due:
                if is_main_process():
                    self._evaluate(by_clock=timed > counted)
                position.stale, position.next_evaluation = agreed(
                    (position.stale, position.next_evaluation)
                )
            elif now > next_save and is_main_process():
                weights = self._sound_weights()
                if not position.history:
                    checkpoint.save_weights(self.job.out, weights)
                checkpoint.save_checkpoint(self.job.out, self._state(), position)
                next_save = now + max(_CHECKPOINT_SECONDS, 200 * (time.monotonic() - now))
        if position.progress < 1:
            self.console.print(f"Stopped early: no improvement in {position.stale} evaluations.")
        elif position.step < _FEWEST_STEPS and self._counted_progress() < 1 and is_main_process():
            print(
                f"The time ran out at step {position.step}, so {self.job.out} has learned little. "
                "Allow more minutes, or use a machine that is not busy.",
                file=sys.stderr,
            )

    def _epochs(self) -> float:
        return self.position.epoch + self.position.batch / len(self._batches)

    def _counted_progress(self) -> float:
        """The share of the steps or epochs spent."""
        return max(
            self.position.step / (self.settings.steps or math.inf),
            self._epochs() / (self.settings.epochs or math.inf),
        )

    def _time_progress(self, began: float, earlier: float, step_seconds: float) -> float:
        """The share of the time spent, leaving enough for one more step and the last evaluation."""
        if self.job.minutes is None:
            return 0
        budget = 60 * self.job.minutes
        closing = self._closing_seconds or min(0.3 * budget, 2 + 0.02 * budget)
        end = self.job.started + budget - 1.3 * closing - _EXIT_SECONDS - 2 * step_seconds
        window = min(end - began, (1 - earlier) * budget)
        return earlier + (1 - earlier) * (time.monotonic() - began) / window if window > 0 else 1

    def _step(self) -> None:
        position = self.position
        while position.batch >= len(self._batches):
            if self._batches:
                position.epoch, position.batch = position.epoch + 1, 0
            self._batches = self._shuffled(position.epoch)
        loss, tokens = self._learn(self._batches[position.batch])
        self._unread_loss += loss
        position.step += 1
        position.batch += 1
        position.recent_tokens += tokens

    def _read_loss(self) -> float:
        """The mean since the last evaluation."""
        self.position.recent_loss += self._unread_loss.item()
        self._unread_loss.zero_()
        if not math.isfinite(self.position.recent_loss):
            raise FloatingPointError
        return self.position.recent_loss / self.position.recent_tokens

    def _sound_weights(self) -> dict[str, torch.Tensor]:
        """A bad gradient spoils the weights one step before the loss shows it."""
        weights = self._weights()
        if not all(tensor.sum().isfinite() for tensor in weights.values()):
            raise FloatingPointError
        return weights

    def _evaluate(self, by_clock: bool) -> None:
        """Score the weights, keep them if they set a record in chrF or loss, and save."""
        began = time.monotonic()
        position, out = self.position, self.job.out
        weights = self._sound_weights()
        row = {
            "step": position.step,
            "epoch": self._epochs(),
            "seconds": position.seconds,
            "target_tokens": position.tokens,
            "train_loss": position.recent_loss / position.recent_tokens,
            **self._measure(weights),
        }
        rivals = position.history if "dev_loss" in row else []
        best_chrf = all(row["dev_chrf"] >= old["dev_chrf"] for old in rivals)
        best_loss = all(row["dev_loss"] < old["dev_loss"] for old in rivals)
        if best_chrf or best_loss:
            checkpoint.save_weights(out, weights)
        position.stale = 0 if best_chrf or best_loss else position.stale + 1
        position.history.append(row)
        position.recent_loss, position.recent_tokens = 0, 0
        self.console.print(_describe(row))
        # Windows refuses to replace a file that is being viewed. The next evaluation tries again.
        with suppress(PermissionError):
            checkpoint.save_log(out, position.history)
        with suppress(PermissionError):
            draw_curves(position.history, out / "curves.png")

        gap = 1 / self.settings.evaluations
        if by_clock and self.job.minutes is not None:
            gap = max(gap, (time.monotonic() - began) / _EVALUATION_SHARE / 60 / self.job.minutes)
            gap = min(gap, 0.5)
        position.next_evaluation += gap * (
            1 + max(0, position.progress - position.next_evaluation) // gap
        )
        if position.next_evaluation > 1 - gap / 2:
            position.next_evaluation = 1
        if position.progress < 1:
            checkpoint.save_checkpoint(out, self._state(), position)
        self._closing_seconds = time.monotonic() - began


def dev_figures(loss: float, right: int, tokens: int, chrf: float) -> dict[str, float]:
    """From the summed loss, the tokens that were the first choice, and greedy search's chrF."""
    if not math.isfinite(loss):
        raise FloatingPointError
    return {
        "dev_loss": loss / tokens,
        "dev_perplexity": math.exp(min(loss / tokens, 100)),
        "dev_accuracy": 100 * right / tokens,
        "dev_chrf": chrf,
    }


def _describe(row: dict[str, float]) -> str:
    text = "step {step:>5}  epoch {epoch:4.1f}  loss {train_loss:.2f}"
    if "dev_loss" in row:
        text += "  dev: ppl {dev_perplexity:.1f}  accuracy {dev_accuracy:.1f}  chrF {dev_chrf:.1f}"
    return text.format(**row)
