"""Each optimiser takes the gradients, and returns the op that makes one step and counts it."""

import logging
from collections import defaultdict
from typing import Callable, Dict, List, Optional, Union

import tensorflow.compat.v1 as tf

from resnet_core.errors import BadInput
from resnet_core.training import muon

Gradients = Dict[tf.Variable, tf.Tensor]
# From the loss, its gradients, the step counter, the learning rate, and the number of steps over
# which that rate rises and falls. Without a number, the rate is constant.
Optimiser = Callable[[tf.Tensor, Gradients, tf.Variable, float, Optional[int]], tf.Operation]

MOMENTUM = 0.9  # He et al.'s
# These settings of Muon were searched for on MNIST's validation images.
MUON_RATE = 11.25  # times the learning rate, which has the scale that people know from Adam
LONG_FROM = 500  # steps
SHORT_RUN = muon.Settings(momentum=0.52, conv_damping=0.11, dense_damping=3)
LONG_RUN = muon.Settings(momentum=0.8, conv_damping=0.19, dense_damping=5, decay=0.05)
MUON_WARM_UP, SHORT_RUN_POWER = 0.036, 0.45  # see `rise_and_fall`
SLOWER_FROM, SLOWER_BY = 300, 0.3  # a run of more steps has a lower rate, by this power


def gradients_of(loss: tf.Tensor, variables: List[tf.Variable]) -> Gradients:
    """All are ready before any is given, so no weight moves while it is still being read."""
    try:
        pairs = dict(zip(variables, tf.gradients(loss, variables))) if variables else {}
    except LookupError as error:
        raise BadInput(f"The network can't be trained: {error}.") from None
    found = {v: tf.convert_to_tensor(g) for v, g in pairs.items() if g is not None}
    if not found:
        raise BadInput("The network has no variable that a gradient reaches, so it can't learn.")
    if len(found) < len(pairs):
        names = ", ".join(variable.op.name for variable in pairs if variable not in found)
        logging.getLogger(__name__).warning(
            "No gradient reaches these, so they stay as they are: %s", names
        )
    return dict(zip(found, tf.tuple(list(found.values()), control_inputs=[loss])))


def sgd(
    _: tf.Tensor, gradients: Gradients, step: tf.Variable, rate: float, steps: Optional[int]
) -> tf.Operation:
    optimiser = tf.train.GradientDescentOptimizer(rate * rise_and_fall(step, steps))
    return _apply(optimiser, gradients, step)


def momentum(
    _: tf.Tensor, gradients: Gradients, step: tf.Variable, rate: float, steps: Optional[int]
) -> tf.Operation:
    optimiser = tf.train.MomentumOptimizer(rate * rise_and_fall(step, steps), MOMENTUM)
    return _apply(optimiser, gradients, step)


def adam(
    _: tf.Tensor, gradients: Gradients, step: tf.Variable, rate: float, steps: Optional[int]
) -> tf.Operation:
    return _apply(tf.train.AdamOptimizer(rate * rise_and_fall(step, steps)), gradients, step)


def whitened_muon(
    loss: tf.Tensor, gradients: Gradients, step: tf.Variable, rate: float, steps: Optional[int]
) -> tf.Operation:
    """muon.py for the convolutions and dense layers, and Adam for any other variable."""
    settings, power = (LONG_RUN, 1) if (steps or 0) >= LONG_FROM else (SHORT_RUN, SHORT_RUN_POWER)
    peak = MUON_RATE * rate * min(1, (SLOWER_FROM / (steps or 1)) ** SLOWER_BY)
    rate_now = peak * rise_and_fall(step, steps, MUON_WARM_UP, power)
    layers = muon.whitened_layers(loss, list(gradients))
    updates = muon.updates(layers, gradients, step, rate_now, settings)
    taken = {variable for layer in layers for variable in layer.variables}
    by_share: Dict[float, Gradients] = defaultdict(dict)
    for variable in (variable for variable in gradients if variable not in taken):
        # Adam moves every weight by the rate, so the more inputs add up, the less each may move.
        share = min(0.2, variable.shape[:-1].num_elements() ** -0.5)
        by_share[share][variable] = gradients[variable]
    updates += [  # with a short memory, as the runs are short
        _apply(tf.train.AdamOptimizer(share * rate_now, beta1=0.8, beta2=0.95), group)
        for share, group in by_share.items()
    ]
    with tf.control_dependencies(updates):
        return step.assign_add(1).op


OPTIMISERS: Dict[str, Optimiser] = dict(sgd=sgd, momentum=momentum, adam=adam, muon=whitened_muon)
# With these the article's network learns, also if they are held constant.
SAFE_RATES = dict(sgd=0.1, momentum=0.02, adam=0.001, muon=0.001)


def _apply(optimiser: tf.train.Optimizer, gradients: Gradients, *step: tf.Variable) -> tf.Operation:
    pairs: List[object] = [(gradient, variable) for variable, gradient in gradients.items()]
    return optimiser.apply_gradients(pairs, *step)


def rise_and_fall(
    step: tf.Variable, steps: Optional[int], warm_up: float = 0.1, power: float = 1
) -> Union[tf.Tensor, float]:
    """From 0 to 1 over the share `warm_up` of the run, then as (what is left) ** `power` to 0."""
    if steps is None:
        return 1.0
    progress = (tf.cast(step, tf.float32) + 0.5) / steps
    falling = (1 - progress) / (1 - warm_up)
    return tf.minimum(progress / warm_up, falling if power == 1 else falling**power)
