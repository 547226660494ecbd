gangScheduler: {type: string}
ingressClass: {type: string}
peerWait: {$ref: "#/definitions/peerWait"}
