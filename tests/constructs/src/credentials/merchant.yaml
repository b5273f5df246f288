openapi: 3.1.0
info: { title: credentials, version: "1" }
security: [token: []]
paths:
  /a:
    get: { operationId: needs, security: [{ token: [], basketKey: [] }] }
    put: { operationId: either, security: [basketKey: [], token: []] }
  /b:
    get: { operationId: mayHave, security: [token: [], { token: [], visit: [] }] }
components:
  securitySchemes:
    token: { type: http, scheme: Bearer }
    basketKey: { type: apiKey, in: header, name: X-Basket-Key }
    visit: { type: apiKey, in: query, name: v }
