# The storefront spec of the first release, in short. The one in openapi/ will be replaced.
openapi: 3.1.0
paths:
  /v1/store/orders:
    post:
      description: |
        Places
        an order.
      requestBody: { content: { application/json: { schema: { $ref: "#/components/schemas/NewOrder" } } } }
      responses:
        2XX: { content: { application/json: { schema: { $ref: "#/components/schemas/Order" } } } }
  /v1/store/orders/{id}/pay:
    post:
      requestBody: { content: { application/json: { schema: { $ref: "#/components/schemas/PayOrder" } } } }
      responses:
        2XX: { content: { application/json: { schema: { $ref: "#/components/schemas/Payment" } } } }
components:
  schemas:
    NewOrder:
      required: [lines, customer]
      properties:
        lines: { items: { $ref: "#/components/schemas/OrderLine" } }
        customer: { $ref: "#/components/schemas/Customer" }
    OrderLine:
      required: [itemId, quantity]
      properties: { itemId: { type: string }, quantity: { type: integer } }
    Customer: { required: [name], properties: { name: { type: string } } }
    Order:
      required: [id, accessToken]
      properties: { id: { type: string }, accessToken: { type: string } }
    PayOrder: { type: object }
    Payment: { type: object }
