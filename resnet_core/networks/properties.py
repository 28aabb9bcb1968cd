"""Check what must hold of any network by running it, and find the op at which it doesn't."""

from typing import Dict, Optional

import numpy as np
import tensorflow.compat.v1 as tf

from resnet_core.data.spec import ImageSpec
from resnet_core.errors import BadInput
from resnet_core.networks import allowed, blame, graphs, layers
from resnet_core.networks.network import Network
from resnet_core.networks.sessions import Classifier, Values

IMAGES = 4
ROUNDING = 1e-3  # relative; batches of other sizes add up in another order


def require_sound(
    network: Network, spec: ImageSpec, classifier: Classifier, weights: Values, images: np.ndarray
) -> None:
    """An image must get the same logits alone and in a batch, and they must be logits."""
    random = np.random.RandomState(0)
    weights = {  # a layer that starts at zero would hide all that comes before it
        name: value if value.any() else random.uniform(0, 0.1, value.shape).astype(value.dtype)
        for name, value in weights.items()
    }
    feeds = [classifier.feed(batch, weights) for batch in (images[:IMAGES], images[:1])]

    def refusal(name: Optional[str], fault: str) -> BadInput:
        graph = graphs.build_logits(network, spec, is_training=False).graph  # it knows the lines
        return blame.refusal(network, graph.get_operation_by_name(name or graphs.OUTPUT), fault)

    try:
        together, alone = (classifier.session.run(classifier.output, feed) for feed in feeds)
    except tf.errors.InvalidArgumentError as error:
        cause = error.message.splitlines()[0].rstrip(".")
        raise refusal(error.node_def and error.node_def.name, f"can't be run: {cause}") from None
    if differ(together[:1], alone, ROUNDING):
        in_batch, by_itself = (activations(classifier.session, feed) for feed in feeds)
        firsts = {name: x[:1] for name, x in in_batch.items() if x.shape[:1] == together.shape[:1]}
        fault = "makes an image's answer depend on the rest of its batch. Check its axis."
        name = first_difference(firsts, by_itself, ROUNDING)
        raise refusal(name, f"{fault} Or {allowed.REMEDY.lower()} pass it on")
    if together.min() >= 0 and np.allclose(together.sum(axis=1), 1):
        raise BadInput(f"{network} returns probabilities. Return the logits that they come from.")


def activations(session: tf.Session, feed: Dict[object, np.ndarray]) -> Values:
    """Every result on the way from the images to the logits, by its op's name and in order."""
    ops = [op for op in layers.path_through(session.graph) if session.graph.is_fetchable(op)]
    is_branch = any(op.type == "Switch" for op in ops)  # what isn't taken can't be fetched
    wanted = [op for op in ops[-1 if is_branch else 0 :] if op.outputs[0].dtype == tf.float32]
    return dict(
        zip((op.name for op in wanted), session.run([op.outputs[0] for op in wanted], feed))
    )


def first_difference(one: Values, other: Values, tolerance: float) -> Optional[str]:
    alike = (name for name in one if name in other and one[name].shape == other[name].shape)
    return next((name for name in alike if differ(one[name], other[name], tolerance)), None)


def differ(one: np.ndarray, other: np.ndarray, tolerance: float) -> bool:
    if one.shape != other.shape:
        return True
    with np.errstate(all="ignore"):  # an overflow is the training's to report
        return bool(np.linalg.norm(one - other) > tolerance * np.linalg.norm(one))
