# Made up for a test, and not ShopEazy's: larger and stricter than ours, with other names. Two
# schemas stand where the release has one `Product`, and another operation is called `getProduct`.
openapi: 3.1.0
info: { title: Swap test, version: "9" }
paths:
  /v1/stores/{store}/products:
    get:
      operationId: getProduct
      tags: [Products]
      parameters: [{ name: page, in: query, schema: { type: integer, default: 1 } }]
      responses:
        "200":
          description: ""
          content: { application/json: { schema: { items: { $ref: "#/components/schemas/Item" } } } }
  /v1/stores/{store}/products/{product}:
    parameters:
      - { name: product, in: path, required: true, schema: { type: string } }
      - { name: store, in: path, required: true, schema: { type: string } }
    get:
      operationId: products.read
      responses:
        "200":
          description: ""
          content: { application/json: { schema: { $ref: "#/components/schemas/Item" } } }
    patch:
      operationId: products.patch
      parameters: [{ name: If-Match, in: header, required: true, schema: { type: string } }]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              required: [version, title]
              properties:
                version: { type: integer }
                title: { type: [string, "null"], maxLength: 80 }
                note: { type: [string, "null"] }
      responses:
        "200":
          description: ""
          content:
            application/json:
              schema:
                allOf:
                  - $ref: "#/components/schemas/Item"
                  - { required: [changedAt], properties: { changedAt: { type: string } } }
    delete: { operationId: products.remove, responses: { "204": { description: "" } } }
components:
  schemas:
    Item:
      required: [id, title, price]
      properties:
        id: { type: string }
        title: { type: string }
        price: { required: [cents], properties: { cents: { type: integer } } }
