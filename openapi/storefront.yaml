openapi: 3.1.0
info:
  title: ShopEazy Storefront API (unofficial)
  version: "0.1"
  description: |
    Written from one page of ShopEazy's documentation, and never run against the live API.
    What that page does not state is marked `x-evidence: assumed`.
servers:
  - url: https://api.shopeazy.co
security:
  - storeKey: []

paths:
  /v1/store/orders:
    post:
      operationId: createOrder
      tags: [orders]
      summary: Places an order.
      parameters:
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/NewOrder" }
            example:
              lines: [{ itemId: item_456, quantity: 1 }]
              customer: { name: Sipho Dlamini }
      responses:
        2XX:
          description: The order, or a replay of the first response under this key.
          headers:
            Idempotent-Replay: { $ref: "#/components/headers/IdempotentReplay" }
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Order" }
        "409": { $ref: "#/components/responses/Conflict" }
        "429": { $ref: "#/components/responses/RateLimited" }
        "503": { $ref: "#/components/responses/Unavailable" }
        default: { $ref: "#/components/responses/OtherError" }

  /v1/store/orders/{id}/pay:
    post:
      operationId: payOrder
      tags: [orders]
      summary: Pays for an order.
      parameters:
        - { name: id, in: path, required: true, schema: { type: string } }
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/PayOrder" }
      responses:
        2XX:
          description: The payment, or a replay of the first response under this key.
          headers:
            Idempotent-Replay: { $ref: "#/components/headers/IdempotentReplay" }
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Payment" }
        "409": { $ref: "#/components/responses/Conflict" }
        "429": { $ref: "#/components/responses/RateLimited" }
        "503": { $ref: "#/components/responses/Unavailable" }
        default: { $ref: "#/components/responses/OtherError" }

components:
  securitySchemes:
    storeKey:
      type: http
      scheme: bearer
      description: The store key, which starts with `sez_pub_`.

  parameters:
    IdempotencyKey:
      name: Idempotency-Key
      in: header
      required: false
      description: Names one action for 24 hours, among all users of the store key. Without it, nothing is deduplicated.
      schema: { type: string, pattern: "^[A-Za-z0-9_-]{8,128}$" }

  headers:
    IdempotentReplay:
      description: Present when the response repeats an earlier one.
      schema: { type: string, const: "true" }
    RetryAfter:
      x-evidence: assumed
      description: How long to wait, in seconds or as a date.
      schema: { type: string }

  responses:
    Conflict:
      description: "`in_flight`: the key's first request is still running. `idempotency_key_reused`: the key was used with another request."
      content:
        application/json:
          schema: { $ref: "#/components/schemas/ErrorAnswer" }
    RateLimited:
      description: Too many requests.
      headers:
        Retry-After: { $ref: "#/components/headers/RetryAfter" }
    Unavailable:
      description: "`idempotency_unavailable`: the key store could not be read, and nothing was done."
      headers:
        Retry-After: { $ref: "#/components/headers/RetryAfter" }
      content:
        application/json:
          schema: { $ref: "#/components/schemas/ErrorAnswer" }
    OtherError:
      description: Any other failure. It is not remembered under the key.
      content:
        application/json:
          schema: { $ref: "#/components/schemas/ErrorAnswer" }

  schemas:
    NewOrder:
      description: An order to place.
      type: object
      required: [lines, customer]
      properties:
        lines:
          description: What is ordered.
          type: array
          items: { $ref: "#/components/schemas/OrderLine" }
        customer: { $ref: "#/components/schemas/Customer" }
    OrderLine:
      description: A quantity of one item.
      type: object
      required: [itemId, quantity]
      properties:
        itemId: { type: string, description: The item's id. }
        quantity: { type: integer, description: How many. }
    Customer:
      description: Who an order is for.
      type: object
      required: [name]
      properties:
        name: { type: string, description: The customer's name. }
    Order:
      x-evidence: assumed
      description: A placed order, taken to be the response's top-level object.
      type: object
      required: [id, accessToken]
      properties:
        id:
          x-evidence: assumed
          description: The id to pay by.
          type: string
        accessToken:
          description: The order's access token, which a replay carries too.
          type: string
    PayOrder:
      x-evidence: assumed
      description: |
        How to pay. No field is known, nor how the order's access token is presented:
        use `with_extra` here, or `header` or `query` on the call.
      type: object
    Payment:
      x-evidence: assumed
      description: The response to a payment. No field is known, so read them with `field`.
      type: object
    ErrorAnswer:
      x-evidence: assumed
      type: object
      properties:
        error:
          type: object
          properties:
            code: { type: string }
            message: { type: string }
      examples:
        - error: { code: in_flight, message: The first request is still running. }
