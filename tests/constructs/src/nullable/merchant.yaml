openapi: 3.1.0
info: { title: nullable, version: "1" }
paths:
  /notes:
    patch:
      requestBody: { content: { application/json: { schema: { $ref: "#/components/schemas/Patch" } } } }
      responses:
        "200": { description: "", content: { application/json: { schema: { $ref: "#/components/schemas/Note" } } } }
components:
  schemas:
    Patch:
      properties:
        tags: { type: [array, "null"], items: { type: string } }
        flag: { type: string, nullable: true }
        extension: { type: string, x-nullable: true }
        union: { anyOf: [type: string, type: "null"] }
        listed: { enum: [a, null] }
        wrapped: { nullable: true, allOf: [$ref: "#/components/schemas/Colour"] }
    Colour: { type: string, enum: [red] }
    Note:
      required: [text]
      properties:
        text: { type: [string, "null"] }
        author: { type: string }
