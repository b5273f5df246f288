openapi: 3.1.0
info: { title: heirs, version: "1" }
paths:
  /a:
    post:
      operationId: ship
      requestBody: { content: { application/json: { schema: { $ref: "#/components/schemas/Parcel" } } } }
components:
  schemas:
    Parcel:
      required: [by]
      properties: { by: { enum: [air, Sea] } }
      discriminator: { propertyName: by, mapping: { air: AirParcel } }
    AirParcel:
      allOf: [$ref: "#/components/schemas/Parcel", { required: [flight], properties: { flight: { type: string } } }]
    Sea:
      allOf: [$ref: "#/components/schemas/Parcel", properties: { inside: { $ref: "#/components/schemas/Parcel" } }]
