"""The summary of a run's stored network, or of any network for any images."""

from dataclasses import replace
from typing import Optional

import tensorflow.compat.v1 as tf

from resnet_core.data.readers.finding import DataSource
from resnet_core.data.spec import MNIST_SPEC
from resnet_core.errors import BadInput
from resnet_core.models.choosing_spec import spec_of_data
from resnet_core.models.model import AnyPath, Model
from resnet_core.networks import allowed, blame, graphs, loading
from resnet_core.networks.summary import Summary, summarise


@blame.running()
def summary_of(
    model: Optional[AnyPath] = None,
    network: Optional[loading.NetworkSource] = None,
    data: Optional[DataSource] = None,
    size: Optional[int] = None,
) -> Summary:
    """Of the network as it is trained, so that dropout shows."""
    if model:
        stored = Model(model, network=network, data=data, size=size).graphs.training
        try:
            needed = tf.graph_util.extract_sub_graph(stored, [graphs.OUTPUT])
        except KeyError as error:
            raise BadInput(f"The stored network is damaged: it lacks {error}.") from None
        return summarise(graphs.imported(graphs.checked(needed, allowed.TRAINING, model)))
    spec = spec_of_data(data, size) if data else MNIST_SPEC
    spec = replace(spec, shape=(size, size, spec.shape[2])) if size else spec
    logits = graphs.build_logits(loading.network_for(network, spec), spec, is_training=True)
    return summarise(logits.graph)
