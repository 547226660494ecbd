registry:
  type: object
  additionalProperties: false
  properties:
    host: {type: string}
    conversionHost: {type: string}
    plainHTTP: {type: array, items: {type: string, minLength: 1}}
    ca: {type: string}
    retry: {type: string, pattern: "^([0-9]+(ms|s|m|h))+$"}
    login:
      type: object
      additionalProperties: false
      properties:
        secretName: {type: string}
        usernameKey: {type: string, minLength: 1}
        passwordKey: {type: string, minLength: 1}
        namespaces: {type: array, items: {type: string, pattern: "^[a-z0-9]([-a-z0-9]*[a-z0-9])?$"}}
maxModelSize: {type: string, pattern: "^[0-9.]+([KMGT]i|[kMGT])?$"}
schedulerName: {type: string}
taskImages:
  type: object
  additionalProperties: false
  properties:
    executor: {$ref: "#/definitions/image"}
    pytorch: {$ref: "#/definitions/image"}
    tensorflow: {$ref: "#/definitions/image"}
    caffe2: {$ref: "#/definitions/image"}
imageConfigNamespace: {type: string}
legacy: {type: boolean}
