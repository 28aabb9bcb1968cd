"""A bar on a terminal, and plain lines in a notebook, a pipe or a log."""

import sys
import time

from tqdm import tqdm

from resnet_core.training.loop import Step, Training

LINE_EVERY = 10  # seconds, at most, between plain lines


class Progress:
    def __init__(self, training: Training, title: str = "") -> None:
        self.recipe, self.title = training.recipe, title
        self.first, self.last_slow_step = training.step, float(self.recipe.steps)
        if self.recipe.last_layer_only:  # nearly all its time goes into the first epoch
            self.last_slow_step = self.first + self.recipe.steps_per_epoch(training.data)
        self.started = self.last_line = time.monotonic()
        self.bar = tqdm(
            total=self.recipe.steps,
            initial=self.first,
            # If it filled the line, an echoed ^C would wrap, and the bar couldn't be erased.
            bar_format="{percentage:3.0f}%|{bar:12}| {desc}",
            dynamic_ncols=True,
            disable=None,  # when not on a terminal
            leave=False,
        )

    def show(self, step: Step) -> None:
        now = time.monotonic()
        rate = (step.number - self.first) / (now - self.started)
        left = tqdm.format_interval(max(0, self.last_slow_step - step.number) / rate)
        text = (
            f"{self.title}step {step.number:,}/{self.recipe.steps:,}  loss {step.loss:.3f}  "
            f"{rate * self.recipe.batch_size:,.0f} images/s  {left} left"
        )
        for line in step.lines:
            tqdm.write(line, sys.stdout)
        self.bar.set_description_str(text, refresh=False)
        self.bar.update()
        if self.bar.disable and (step.check or now - self.last_line > LINE_EVERY):
            accuracies = [x for x in step.check.items() if x[0].endswith("_accuracy")]
            text += "".join(f"  {name.split('_')[0]} {value:.1%}" for name, value in accuracies)
            print(text + "\n", end="", file=sys.stderr, flush=True)  # whole, beside other threads
            self.last_line = now

    def close(self) -> None:
        self.bar.close()
