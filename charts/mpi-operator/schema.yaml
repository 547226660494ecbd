gangScheduler: {type: string}
clusterDomain: {type: string}
peerWait: {$ref: "#/definitions/peerWait"}
leaseNamespace: {type: string}
