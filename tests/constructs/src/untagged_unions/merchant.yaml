openapi: 3.1.0
info: { title: untagged_unions, version: "1" }
components:
  schemas:
    Owner:
      oneOf:
        - { title: Brief, required: [id], properties: { id: { type: string } } }
        - { title: Full, required: [id], properties: { id: { type: string }, name: { type: string } } }
        - type: string
    Outcome:
      anyOf:
        - { title: Good, properties: { ok: { const: true } } }
        - { title: Bad, properties: { ok: { const: false } } }
    Amount: { type: [number, integer, string] }
    Grade:
      anyOf: [const: a, enum: [b, c], type: string]
