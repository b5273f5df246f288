openapi: 3.0.3
info: { title: bodies, version: "1" }
paths:
  /a:
    post:
      operationId: form
      requestBody:
        content:
          application/x-www-form-urlencoded:
            schema: { required: [name], properties: { name: { type: string }, sizes: { items: { type: integer } } } }
      responses: {}
    put:
      operationId: upload
      requestBody: { $ref: "#/components/requestBodies/Upload" }
      responses: {}
    patch:
      operationId: merge
      requestBody:
        required: false
        content: { application/merge-patch+json: { schema: { items: { type: integer } } } }
      responses: {}
  /b:
    put:
      operationId: image
      requestBody: { content: { image/png: {} } }
      responses: {}
components:
  requestBodies:
    Upload:
      content:
        multipart/form-data:
          schema:
            required: [photo]
            properties:
              photo: { type: string, format: binary }
              size: { properties: { width: { type: integer } } }
