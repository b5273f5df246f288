openapi: 3.1.0
info: { title: names, version: "1" }
paths:
  /v1/self/{type}:
    get: { responses: {} }
  /a:
    get: { operationId: get, tags: [mod], responses: {} }
    put: { operationId: ThingsController_save, deprecated: true, responses: {} }
    post: { operationId: things.save, responses: {} }
components:
  schemas:
    Option:
      properties:
        paidAt: { type: string }
        paid_at: { type: string }
        type: { type: string }
        self: { type: string }
        new: { type: string }
        unlisted: { type: string }
        name: { type: string }
        3ds: { type: string, deprecated: true }
        größe: { type: string }
    Sort: { enum: [date, -date, "<=", "", "1.5", "15", Self, unlisted] }
    sort: { type: object }
