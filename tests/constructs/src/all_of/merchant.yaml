openapi: 3.0.3
info: { title: all_of, version: "1" }
components:
  schemas:
    Named:
      required: [id]
      properties:
        id: { type: string }
        price: { type: number }
        code: { type: string }
    Tea:
      allOf:
        - $ref: "#/components/schemas/Named"
        - required: [price]
          properties:
            price: { type: integer }
            code: { type: boolean }
            maker: { type: object, description: Only wrapped., allOf: [$ref: "#/components/schemas/Named"] }
    Contact:
      properties: { email: { type: string }, phone: { type: string } }
      oneOf: [required: [email], required: [phone]]
