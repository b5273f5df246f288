# Made up for a test, and not ShopEazy's: larger and stricter than ours, with other names. Its own
# `Order`, `Customer` and `Error` are not the released ones. Paying takes and gives a union, and needs
# a second credential.
openapi: 3.0.3
info: { title: Swap test, version: "9" }
servers: [{ url: "https://shop.invalid/v1" }]
paths:
  /store/orders:
    post:
      operationId: StoreOrdersController_place
      tags: [Store orders]
      parameters: [{ name: X-Channel, in: header, required: true, schema: { type: string } }]
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/PlaceOrderDto" } } }
      responses:
        "200": &order
          description: ""
          content: { application/json: { schema: { $ref: "#/components/schemas/OrderDto" } } }
        "201": *order
  /store/orders/{orderId}:
    get: { operationId: OrdersController_findOne, tags: [Store orders], responses: { "200": *order } }
  /store/orders/{orderId}/pay:
    post:
      operationId: PaymentsController_charge
      tags: [Payments]
      security: [{ store: [], orderSecret: [] }]
      parameters: [{ name: orderId, in: path, required: true, schema: { type: string, format: uuid } }]
      requestBody:
        content:
          application/json:
            schema:
              oneOf:
                - required: [method, accessToken]
                  properties: { method: { enum: [card] }, accessToken: { type: string } }
                - required: [method, bank]
                  properties: { method: { enum: [eft] }, bank: { type: string } }
      responses:
        "200":
          description: ""
          content:
            application/json:
              schema:
                oneOf:
                  - { required: [state], properties: { state: { const: paid } } }
                  - { required: [state, url], properties: { state: { const: redirect }, url: { type: string } } }
  /store/test-keyed:
    post:
      operationId: keyed
      tags: [Test]
      parameters: [{ name: Idempotency-Key, in: header }]
      responses: { "204": { description: "" } }
  /store/test-unkeyed:
    post: { operationId: unkeyed, tags: [Test], responses: { "204": { description: "" } } }
components:
  securitySchemes:
    store: { type: http, scheme: bearer }
    orderSecret: { type: apiKey, in: header, name: X-Test-Secret }
  schemas:
    Order: { type: string, enum: [asc, desc] }
    Customer: { required: [id], properties: { id: { type: integer } } }
    Error: { properties: { reason: { type: string } } }
    Currency: { type: string, enum: [ZAR, USD] }
    PlaceOrderDto:
      additionalProperties: false
      required: [currency, customer, lines, note]
      properties:
        currency: { $ref: "#/components/schemas/Currency" }
        note: { type: string, maxLength: 200 }
        customer: { allOf: [$ref: "#/components/schemas/BuyerDto"] }
        lines:
          type: array
          minItems: 1
          items:
            required: [quantity, variantId, itemId]
            properties:
              quantity: { type: number, minimum: 1 }
              variantId: { type: string, nullable: true }
              item_id: { type: string, deprecated: true }
              itemId: { type: string, pattern: "^item_" }
    BuyerDto:
      required: [phone, name]
      properties: { phone: { type: string }, name: { type: string, minLength: 1 } }
    OrderDto:
      required: [total, status, accessToken, id, customer]
      properties:
        total: { type: integer }
        status: { type: string, enum: [open, paid] }
        accessToken: { type: string }
        id: { type: string, readOnly: true }
        customer: { $ref: "#/components/schemas/BuyerDto" }
