openapi: 3.1.0
info: { title: parameters, version: "1" }
servers: [{ url: "https://{host}/{base}/", variables: { host: { default: shop.invalid }, base: { default: v2 } } }]
paths:
  /shelves/{shelf}/{kind}:
    parameters:
      - { name: kind, in: path, required: true, schema: { enum: [tea, coffee] } }
      - { name: shelf, in: path, required: true, schema: { type: integer } }
    get:
      operationId: search
      parameters:
        - { name: X-Region, in: header, required: true, description: Where to look., schema: { type: string } }
        - { name: Authorization, in: header, required: true }
        - { name: limit, in: query, schema: { type: number } }
        - { name: limit, in: header, schema: { type: integer } }
        - { name: id, in: query, schema: { oneOf: [type: string, &strings { type: array, items: { type: string } }] } }
        - { name: commas, in: query, explode: false, schema: *strings }
        - { name: spaces, in: query, style: spaceDelimited, schema: *strings }
        - { name: pipes, in: query, style: pipeDelimited, schema: *strings }
        - { name: under, in: query, allowReserved: true, schema: { type: string } }
        - { name: price, in: query, style: deepObject, schema: { properties: { $gt: { type: integer } } } }
        - { name: flat, in: query, schema: { additionalProperties: { type: boolean } } }
        - { name: json, in: query, content: { application/json: { schema: *strings } } }
        - { name: session, in: cookie, schema: { type: string } }
      responses: {}
  /many/{ids}:
    get: { operationId: many, parameters: [{ name: ids, in: path, schema: *strings }], responses: {} }
  /other:
    get: { operationId: other, responses: {} }
