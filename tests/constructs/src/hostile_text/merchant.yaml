openapi: 3.1.0
info: { title: hostile_text, version: "1" }
paths:
  /a"b:
    get:
      operationId: "x() {} pub fn injected"
      summary: "*/ pub struct Injected; /*\rpanic!()"
      description: |
        ```
        panic!("a doctest ran")
        ```

            panic!("an indented doctest ran")

        - ~~~rust
          panic!("a nested doctest ran")
          ~~~

        See [Missing], [this](Missing), <Unclosed> and https://example.com.
      parameters:
        - { name: "q\"); panic!(\"", in: query, required: true, description: "```\npanic!()\n```" }
      responses: {}
components:
  schemas:
    "A {} struct B":
      description: "Right\u202eto left"
      properties:
        "\"; \\ `\n```\npanic!()": { enum: ["\"#, \u202e", "`\n\n    panic!()"] }
