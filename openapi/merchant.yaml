openapi: 3.1.0
info:
  title: ShopEazy Merchant API (unofficial)
  version: "0.1"
  description: |
    Written from one page of ShopEazy's documentation, and never run against the live API.
    What that page does not state is marked `x-evidence: assumed`.
servers:
  - url: https://api.shopeazy.co
    x-evidence: assumed
security:
  - token: []

paths:
  /v1/stores/{storeId}/products/{productId}:
    parameters:
      - { name: storeId, in: path, required: true, schema: { type: string } }
      - { name: productId, in: path, required: true, schema: { type: string } }
    get:
      x-evidence: assumed
      operationId: getProduct
      tags: [products]
      summary: Reads a product.
      description: The documentation does not give this operation.
      responses:
        2XX:
          description: The product.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Product" }
        "429": { $ref: "#/components/responses/RateLimited" }
        default: { $ref: "#/components/responses/OtherError" }
    patch:
      x-evidence: assumed
      operationId: updateProduct
      tags: [products]
      summary: Changes a product.
      description: The documentation gives this operation's name and parameters, but not its method or path.
      parameters:
        - name: Idempotency-Key
          in: header
          required: true
          description: Names one action for 24 hours, for one person or OAuth connection.
          schema: { type: string, pattern: "^[A-Za-z0-9_-]{8,128}$" }
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/ProductUpdate" }
            example: { title: Rooibos tea }
      responses:
        2XX:
          description: The product, or a replay of the first response under this key.
          headers:
            Idempotent-Replay:
              description: Present when the response repeats an earlier one.
              schema: { type: string, const: "true" }
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Product" }
        "409":
          description: "`in_flight`: the key's first request is still running. `idempotency_key_reused`: the key was used with another request."
          content: &error
            application/json:
              schema: { $ref: "#/components/schemas/ErrorAnswer" }
        "422":
          description: "`validation_error`: the key is missing or malformed, and nothing was done."
          content: *error
        "429": { $ref: "#/components/responses/RateLimited" }
        "503":
          description: "`idempotency_unavailable`: the key store could not be read, and nothing was done."
          headers:
            Retry-After: { $ref: "#/components/headers/RetryAfter" }
          content: *error
        default: { $ref: "#/components/responses/OtherError" }

components:
  securitySchemes:
    token:
      x-evidence: assumed
      type: http
      scheme: bearer
      description: The token of a signed-in person or of an OAuth connection.

  headers:
    RetryAfter:
      x-evidence: assumed
      description: How long to wait, in seconds or as a date.
      schema: { type: string }

  responses:
    RateLimited:
      description: Too many requests.
      headers:
        Retry-After: { $ref: "#/components/headers/RetryAfter" }
    OtherError:
      description: Any other failure. It is not remembered under the key.
      content: *error

  schemas:
    ProductUpdate:
      description: Changes to a product. A field that is not set is not sent.
      type: object
      properties:
        title: { type: string, description: The new title. }
    Product:
      x-evidence: assumed
      description: A product, taken to be the response's top-level object.
      type: object
      properties:
        id: { x-evidence: assumed, type: string, description: The product's id. }
        title: { x-evidence: assumed, type: string, description: The product's title. }
    ErrorAnswer:
      x-evidence: assumed
      type: object
      properties:
        error:
          type: object
          properties:
            code: { type: string }
            message: { type: string }
