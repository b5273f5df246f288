# A stand-in for ShopEazy's own file, for the manual's snippets. The two paths are documented. The
# names of the schemas, and the fields that start with `invented`, are INVENTED.
openapi: 3.1.0
paths:
  /v1/store/orders:
    post:
      operationId: createOrder
      tags: [Orders]
      requestBody: { content: { application/json: { schema: { $ref: "#/components/schemas/OrderInput" } } } }
      responses: { "201": { content: { application/json: { schema: { $ref: "#/components/schemas/PlacedOrder" } } } } }
  /v1/store/orders/{id}/pay:
    post:
      operationId: payOrder
      tags: [Orders]
      requestBody: { content: { application/json: { schema: { $ref: "#/components/schemas/PaymentInput" } } } }
      responses: { "200": { content: { application/json: { schema: { $ref: "#/components/schemas/PaymentResult" } } } } }
components:
  schemas:
    OrderInput:
      required: [lines, customer]
      properties:
        lines:
          type: array
          items: { required: [itemId, quantity], properties: { itemId: { type: string }, quantity: { type: integer } } }
        customer: { required: [name], properties: { name: { type: string } } }
        inventedNote: { type: string }
    PlacedOrder:
      required: [id, accessToken, inventedTotal]
      properties: { id: { type: string }, accessToken: { type: string }, inventedTotal: { type: integer } }
    PaymentInput: { required: [inventedToken], properties: { inventedToken: { type: string } } }
    PaymentResult: { required: [inventedReceipt], properties: { inventedReceipt: { type: string } } }
