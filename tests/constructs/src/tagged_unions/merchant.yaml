openapi: 3.1.0
info: { title: tagged_unions, version: "1" }
components:
  schemas:
    Tender:
      oneOf: [$ref: "#/components/schemas/Card", $ref: "#/components/schemas/Cash"]
      discriminator:
        propertyName: kind
        mapping: { credit: "#/components/schemas/Card", debit: Card }
    Card: { required: [last4], properties: { last4: { type: string } } }
    Cash: { type: object, properties: { change: { type: integer } } }
    Event:
      properties: { at: { type: integer } }
      anyOf:
        - { required: [type], properties: { type: { const: paid }, cents: { type: integer } } }
        - { required: [type], properties: { type: { enum: [sent, resent] } } }
    Parcel:
      required: [by]
      properties: { by: { type: string } }
      oneOf: [$ref: "#/components/schemas/Courier", $ref: "#/components/schemas/Post"]
      discriminator: { propertyName: by }
    Courier:
      allOf: [$ref: "#/components/schemas/Parcel", properties: { van: { type: string } }]
    Post:
      allOf: [$ref: "#/components/schemas/Parcel", properties: { stamps: { type: integer } }]
