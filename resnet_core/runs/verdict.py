"""What a run's result says, and what it doesn't."""

from typing import Iterator, List

from resnet_core.runs.records import Record, Result

WIDE = 0.02  # an interval that is wider than this is printed
OVERFITS = 0.1  # training accuracy so far above the test's, and outside its interval
LEARNED = 0.8  # but below this, it hasn't learned even the training images
FEW_IMAGES = 10_000  # on fewer photos, a pretrained network does far better
MAY_FORGET = 0.005  # of a rehearsed set's accuracy, for what the new images gain


def closing_lines(record: Record, invitation: str) -> List[str]:
    """`invitation` ends the result, if the model is clearly better than guessing."""
    result, failure = record.result, record.health.failure
    if not result or result.test_accuracy is None:
        return [f"The run failed: {failure}." if result else "The run is unfinished."]
    accuracy, baseline = (
        result.test_accuracy,
        result.baseline or 1 / len(record.settings.spec.classes),
    )
    low, high = result.interval or (accuracy, accuracy)
    score = f"{accuracy:.2%} on {result.test_images or 0:,} images"
    if high - low > WIDE:
        score += f" (95% interval {low:.0%} to {high:.0%})"
    if result.balanced_accuracy is not None:
        score += f", balanced accuracy {result.balanced_accuracy:.1%}"
    name = "Training accuracy" if result.test_is_seen else "Test accuracy"
    line = f"{name} {score}, in {record.state.seconds:.1f} s."
    if result.test_is_seen:
        line += " The model that it started from had seen every image, so none was left to test on."
    elif low <= baseline and not failure:
        line += (
            f" That is not clearly better than always naming the commonest class ({baseline:.0%})."
        )
    elif not failure:
        line += f" {invitation}"
    lines = [*_before_and_after(record, result), line]
    trained = result.train_accuracy or 0
    if trained > max(accuracy + OVERFITS, high, LEARNED) and not failure:
        lines.append(f"It overfits: on its training images it has {trained:.0%}. {_cure(record)}")
    return lines


def _before_and_after(record: Record, result: Result) -> Iterator[str]:
    for name, after in (result.after or {}).items():
        before = (record.settings.before or {})[name]
        where = "the test images" if name == "test" else f"{name}'s test images"
        is_worse = after < before - (0 if name == "test" else MAY_FORGET)
        advice = " It came out worse: more images, or a lower --learning-rate, may help."
        yield f"On {where}: {before:.2%} before, {after:.2%} after.{advice if is_worse else ''}"


def _cure(record: Record) -> str:
    settings = record.settings
    images = (settings.steps_per_epoch or 0) * settings.batch_size
    if settings.spec.is_photos and images < FEW_IMAGES and not settings.start:
        return "For so few photos, start from a pretrained network: add --from resnet18"
    return "More images help most, and then --augment."
