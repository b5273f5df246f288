openapi: 3.1.0
info: { title: recursion, version: "1" }
components:
  schemas:
    Category:
      properties:
        parent: { $ref: "#/components/schemas/Category" }
        children: { type: array, items: { $ref: "#/components/schemas/Category" } }
    Filter:
      oneOf:
        - { title: Not, required: [not], properties: { not: { $ref: "#/components/schemas/Filter" } } }
        - { type: array, items: { $ref: "#/components/schemas/Filter" } }
        - type: string
