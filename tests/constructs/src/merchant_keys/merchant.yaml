openapi: 3.1.0
info: { title: merchant_keys, version: "1" }
paths:
  /things:
    get: { parameters: [{ name: Idempotency-Key, in: header, required: true }], responses: {} }
    delete: { responses: {} }
    head: { responses: {} }
