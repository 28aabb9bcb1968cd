"""The article's network with batch norm after every convolution, as the paper has it."""

import tensorflow as tf
import tf_slim as slim

from resnet_core.networks import general


def inference(inputs: tf.Tensor, num_classes: int) -> tf.Tensor:
    # Nothing here says whether it is training: batch norm and dropout are switched from outside.
    with slim.arg_scope([slim.conv2d], normalizer_fn=slim.batch_norm):
        return general.inference(inputs, num_classes)  # the article's, for any images
