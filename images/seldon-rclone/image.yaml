chart: seldon-operator
base: debian
conda: [rclone]
certificates: true
entrypoint: [rclone]
