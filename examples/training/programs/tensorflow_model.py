"""The classifier and the training step that both TensorFlow examples use."""

from __future__ import annotations

import tensorflow as tf
import tf_keras as keras
from spirals import spirals

BATCH_SIZE = 64
STEPS = 200
REPORT_EVERY = 25


class Classifier:
    def __init__(self, strategy: tf.distribute.Strategy) -> None:
        self.strategy = strategy
        keras.utils.set_random_seed(0)
        with strategy.scope():
            hidden = [keras.layers.Dense(32, activation="relu") for _ in range(2)]
            self.model = keras.Sequential([keras.Input((2,)), *hidden, keras.layers.Dense(2)])
            self.optimizer = keras.optimizers.legacy.Adam(0.01)

    @tf.function
    def step(self, batches: tf.distribute.DistributedIterator) -> tf.Tensor:
        """Trains on one batch from each replica, and returns their mean loss."""
        return self.strategy.reduce("SUM", self.strategy.run(self.replica_step, next(batches)), axis=None)

    def replica_step(self, points: tf.Tensor, labels: tf.Tensor) -> tf.Tensor:
        with tf.GradientTape() as tape:
            losses = tf.nn.sparse_softmax_cross_entropy_with_logits(labels, self.model(points))
            loss = tf.nn.compute_average_loss(losses)
        weights = self.model.trainable_variables
        self.optimizer.apply_gradients(zip(tape.gradient(loss, weights), weights))
        return loss

    def report(self) -> None:
        points, labels = spirals(1000, seed=0)
        accuracy = (self.model(points).numpy().argmax(axis=1) == labels).mean()
        weights = sum(abs(array).sum() for array in self.model.get_weights())
        print(f"accuracy {accuracy:.3f} weights {weights:.4f}")


def dataset(context: tf.distribute.InputContext) -> tf.data.Dataset:
    """Gives each worker data of its own."""
    data = spirals(4096, seed=1 + context.input_pipeline_id)
    return tf.data.Dataset.from_tensor_slices(data).repeat().batch(BATCH_SIZE, drop_remainder=True)
