"""Trains a classifier with ParameterServerStrategy: a chief hands out steps, and workers update weights on a PS."""

import tensorflow as tf
from tensorflow_model import REPORT_EVERY, STEPS, Classifier, dataset


def serve(cluster: tf.distribute.cluster_resolver.ClusterResolver) -> None:
    tf.distribute.Server(cluster.cluster_spec(), job_name=cluster.task_type, task_index=cluster.task_id).join()


def coordinate(cluster: tf.distribute.cluster_resolver.ClusterResolver) -> None:
    strategy = tf.distribute.ParameterServerStrategy(cluster)
    coordinator = tf.distribute.coordinator.ClusterCoordinator(strategy)
    classifier = Classifier(strategy)
    print(f"weights are on {classifier.model.weights[0].device}")

    @tf.function
    def worker_dataset() -> tf.distribute.DistributedDataset:
        return strategy.distribute_datasets_from_function(dataset)

    batches = iter(coordinator.create_per_worker_dataset(worker_dataset))
    for step in range(1, STEPS + 1):
        loss = coordinator.schedule(classifier.step, args=(batches,))
        if step == 1 or step % REPORT_EVERY == 0:
            coordinator.join()
            print(f"step {step} loss {loss.fetch():.4f}")
    classifier.report()


def main() -> None:
    cluster = tf.distribute.cluster_resolver.TFConfigClusterResolver()
    if cluster.task_type == "chief":
        coordinate(cluster)
    else:
        serve(cluster)


if __name__ == "__main__":
    main()
