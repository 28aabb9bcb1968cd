"""Make a run of the article's network the shipped model, without the optimiser's state.

Usage: python -m benchmarks.ship RUN_FOLDER
"""

import shutil
import sys

import tensorflow.compat.v1 as tf

from resnet_core import load_model
from resnet_core.networks.network import SHIPPED, SOURCE

if __name__ == "__main__":
    model = load_model(sys.argv[1])
    model.graphs.save(SHIPPED)
    shutil.copy(model.checkpoint.with_name(SOURCE), SHIPPED)
    with tf.Session() as session:
        saver = tf.train.Saver({name: tf.Variable(value) for name, value in model.weights.items()})
        session.run(tf.global_variables_initializer())
        saver.save(session, str(SHIPPED / "my_model"), write_meta_graph=False, write_state=False)
