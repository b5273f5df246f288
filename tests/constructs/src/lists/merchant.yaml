openapi: 3.1.0
info: { title: lists, version: "1" }
paths:
  /teas:
    get:
      operationId: teas
      parameters: [{ name: pageToken, in: query, schema: { type: string } }]
      responses:
        "200":
          content:
            application/json:
              schema: { properties: { teas: &teas { items: { $ref: "#/components/schemas/Tea" } }, nextPageToken: { type: string } } }
  /pots:
    get:
      operationId: pots
      parameters: [{ name: page, in: query, schema: { type: integer, minimum: 0 } }]
      responses:
        "200":
          content:
            application/json:
              schema: { properties: { data: *teas, meta: &meta { properties: { totalPages: { type: integer } } } } }
  /cups:
    get:
      operationId: cups
      parameters: [{ name: starting_after, in: query }]
      responses:
        "200":
          content:
            application/json:
              schema: { properties: { data: *teas, has_more: { type: boolean }, meta: *meta } }
  /sizes:
    get:
      operationId: sizes
      parameters: [{ name: offset, in: query, schema: { type: integer } }]
      responses: { "200": &sizes { content: { application/json: { schema: { items: { type: integer } } } } } }
  /lids:
    get:
      operationId: lids
      responses:
        "200":
          content:
            application/json:
              schema: { properties: { results: *teas, next: { type: string, format: uri } } }
  /tins:
    get:
      operationId: tins
      parameters:
        - { name: cursor, in: query, description: It cannot be combined with other filters., schema: { type: string } }
        - { name: prev_cursor, in: query, schema: { type: string } }
        - { name: limit, in: query, schema: { type: integer } }
      responses:
        "200":
          content:
            application/json:
              schema: { properties: { data: *teas, nextCursor: { type: string } } }
  /trays:
    get:
      operationId: trays
      responses:
        "200":
          content:
            application/json:
              schema:
                properties:
                  _embedded: { properties: { trays: *teas } }
                  _links: { properties: { next: { properties: { href: { type: string } } } } }
  /jars:
    get:
      operationId: jars
      responses:
        "200":
          content:
            application/json:
              schema:
                properties:
                  items: *teas
                  links: { items: { properties: { rel: { type: string }, href: { type: string } } } }
  /drafts:
    get:
      operationId: drafts
      parameters: [{ name: offset, in: query, schema: { type: integer } }]
      responses: { "200": { content: { application/json: { schema: { properties: { data: *teas, total: { type: integer } } } } } } }
  /all:
    get: { operationId: all, responses: { "200": *sizes } }
components:
  schemas:
    Tea: { required: [id], properties: { id: { type: integer } } }
