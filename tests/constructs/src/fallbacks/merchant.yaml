openapi: 3.1.0
info: { title: fallbacks, version: "1" }
components:
  schemas:
    Odd:
      properties:
        dangling: { $ref: "#/components/schemas/Missing" }
        contradictory: { allOf: [type: string, type: integer] }
        openTuple: { prefixItems: [type: string], items: { type: integer } }
        lists: { $ref: "#/components/schemas/Lists" }
        circular: { $ref: "#/components/schemas/Circular" }
    Lists: { type: array, items: { $ref: "#/components/schemas/Lists" } }
    Circular: { oneOf: [$ref: "#/components/schemas/Circular", type: string] }
