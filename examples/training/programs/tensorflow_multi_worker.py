"""Trains a classifier with MultiWorkerMirroredStrategy. The workers find each other through TF_CONFIG."""

import tensorflow as tf
from tensorflow_model import REPORT_EVERY, STEPS, Classifier, dataset


def main() -> None:
    strategy = tf.distribute.MultiWorkerMirroredStrategy()
    workers = strategy.num_replicas_in_sync
    print(f"worker {strategy.cluster_resolver.task_id} of {workers}")
    classifier = Classifier(strategy)
    batches = iter(strategy.distribute_datasets_from_function(dataset))
    for step in range(1, STEPS + 1):
        loss = classifier.step(batches)
        if step == 1 or step % REPORT_EVERY == 0:
            print(f"step {step} loss {loss:.4f} workers {workers}")
    classifier.report()


if __name__ == "__main__":
    main()
