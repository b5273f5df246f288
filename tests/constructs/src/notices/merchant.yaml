openapi: 3.1.0
info: { title: notices, version: "1" }
paths:
  /a:
    get:
      operationId: receipt
      responses:
        "302": { description: Where it is. }
        "404": &missing
          description: No such receipt.
          content: { application/json: { schema: { properties: { tried: { type: integer } } } } }
    delete: { operationId: shred, responses: { "204": { description: "" }, "404": *missing } }
webhooks:
  tea.brewed:
    post:
      requestBody: { content: { application/json: { schema: { required: [pot], properties: { pot: { type: integer } } } } } }
