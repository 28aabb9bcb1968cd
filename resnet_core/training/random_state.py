"""The random streams inside a network, which a resumed run must find again."""

import logging
from typing import Dict

import numpy as np
import tensorflow.compat.v1 as tf

from resnet_core.networks import wiring

Feed = Dict[tf.Tensor, np.ndarray]


def skip_draws(session: tf.Session, loss: tf.Tensor, feed: Feed, times: int) -> None:
    """Move the streams of dropout and other noise on, as if `feed` had been run `times` times.

    Checkpoints don't hold them. A stream's position depends only on how many numbers it has
    given, so drawing as many again restores it. One real run tells what each op is asked for.
    """
    graph = session.graph
    every = [op for op in wiring.ancestors(loss.op) if wiring.is_random(op)]
    draws = [op for op in every if graph.is_fetchable(op)]
    if not times:
        return
    if draws != every:
        logging.getLogger(__name__).warning(
            "The network draws random numbers inside a condition, so its noise will differ from "
            "an unbroken run's."
        )
    inputs = list(
        {x for op in draws for x in op.inputs if graph.is_feedable(x) and x.op.type != "Const"}
    )
    asked, _ = session.run([inputs, draws], feed)
    for _ in range(times - 1 if draws else 0):
        session.run(draws, {**feed, **dict(zip(inputs, asked))})
