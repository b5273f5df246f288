openapi: 3.0.3
info: { title: one_way_fields, version: "1" }
paths:
  /users:
    post:
      requestBody: { content: &user { application/json: { schema: { $ref: "#/components/schemas/User" } } } }
      responses: { "201": { description: "", content: *user } }
components:
  schemas:
    User:
      required: [id, login, password]
      properties:
        id: { type: string, readOnly: true }
        login: { type: string }
        password: { type: string, writeOnly: true }
        phrase: { type: string, format: password }
        refresh_token: { type: string }
        token_type: { type: string }
        pin: { type: integer }
