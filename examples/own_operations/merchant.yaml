# INVENTED for this example: ShopEazy has no such endpoints.
openapi: 3.1.0
paths:
  /your/teas:
    get:
      operationId: listTeas
      parameters: [{ name: cursor, in: query, schema: { type: string } }]
      responses:
        "200":
          content:
            application/json:
              schema:
                required: [data]
                properties:
                  data: { type: array, items: { $ref: "#/components/schemas/Tea" } }
                  nextCursor: { type: string }
  /your/teas/{id}:
    delete:
      operationId: deleteTea
      responses: { "204": { description: It is gone. } }
components:
  schemas:
    Tea:
      required: [id]
      properties: { id: { type: string }, name: { type: string } }
