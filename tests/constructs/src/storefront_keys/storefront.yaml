openapi: 3.1.0
info: { title: storefront_keys, version: "1" }
paths:
  /v1/store/orders/{orderId}/pay:
    post: { operationId: payOrder, responses: {} }
  /test/things:
    post:
      operationId: createThing
      tags: [Things]
      parameters: [{ name: idempotency-key, in: header }]
      responses: {}
    delete: { operationId: deleteThings, tags: [Things], responses: {} }
