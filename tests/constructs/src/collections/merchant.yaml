openapi: 3.1.0
info: { title: collections, version: "1" }
components:
  schemas:
    Basket:
      type: object
      required: [entries]
      properties:
        entries:
          type: array
          items:
            type: object
            required: [size]
            properties:
              size: { enum: [small, large] }
        prices: { type: object, additionalProperties: { type: integer } }
        labels: { patternProperties: { "^x-": { type: string } }, additionalProperties: false }
        metadata: { type: object }
        position: { type: array, prefixItems: [{ type: number }, { type: string }], items: false }
        serial: { type: integer, format: uint64, default: 1 }
