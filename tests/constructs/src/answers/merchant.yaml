openapi: 3.1.0
info: { title: answers, version: "1" }
paths:
  /several:
    get:
      responses:
        200: { description: "", content: &job { application/json: { schema: { properties: { id: { type: string } } } } } }
        202: { description: "", content: { application/json: { schema: { properties: { eta: { type: integer } } } } } }
        204: { description: "" }
  /maybe:
    get: { responses: { 200: { description: "", content: *job }, 201: { description: "", content: *job }, 204: { description: "" } } }
  /nothing:
    get: { responses: { 204: { description: "" } } }
  /csv:
    get: { responses: { 200: { description: "", content: { text/csv: { schema: { type: string } } } } } }
