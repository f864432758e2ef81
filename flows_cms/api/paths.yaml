# The API in OpenAPI 3.1. description.py adds the server, and the schemas that models define.
openapi: 3.1.0
info:
  title: django-flows-cms
  version: "1"
  description: Published flows for bots, and drafts for repositories. A key reaches one bot.
security:
  - key: []

paths:
  /flows/{slug}/:
    get:
      operationId: fetchFlow
      summary: A published flow, as exactly a Pipecat document
      description: Give at most one of `label`, `version` and `candidate`.
      parameters:
        - {name: slug, in: path, required: true, schema: {type: string}}
        - name: label
          in: query
          schema: {type: string, default: production}
        - name: version
          in: query
          description: Served until every label that has pointed at it is unpublished.
          schema: {type: integer, minimum: 1}
        - name: candidate
          in: query
          description: A label, for the candidate of its rollout.
          schema: {type: string}
        - name: variant
          in: query
          description: The name or an alias of the variant whose values fill the flow.
          schema: {type: string}
        - name: with
          in: query
          description: If the version has values, they follow the flow on a second line.
          schema: {enum: [values]}
        - {name: If-None-Match, in: header, schema: {type: string}}
      responses:
        "200":
          description: The flow.
          headers: &flow-headers
            ETag: {required: true, schema: {type: string}}
            X-Flow-Version: {required: true, schema: {type: integer}}
            X-Flow-Rollout:
              description: During a rollout, as `share=10, seed=7`.
              schema: {type: string}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/FlowConfig"}
            application/jsonl:
              schema:
                type: string
                description: The flow, then an object with `values`, `variant` and `aliases`.
        "304": {description: The `ETag` still holds., headers: *flow-headers}
        "400": &error {$ref: "#/components/responses/Error"}
        "401": *error
        "404": *error

  /flows/:
    get:
      operationId: listFlows
      summary: The bot's published flows
      responses:
        "200":
          description: Each flow, with the number of the version on each of its labels.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/PublishedFlows"}
        "401": *error

  /manifest/:
    put:
      operationId: reportManifest
      summary: Store what the bot offers, for the label that the key reports for
      parameters: &manifest-parameters
        - name: label
          in: query
          description: By default the one that the key reports for, or else every label.
          schema: {type: string}
        - name: pin
          in: query
          description: Versions that the bot fetches by number, each as `SLUG:NUMBER`.
          schema: {type: array, items: {type: string}}
      requestBody: &manifest
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Manifest"}
      responses:
        "200": &verdict
          description: What a bot with this manifest finds in the live flows.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/LiveProblems"}
        "400": *error
        "401": *error
        "403": *error
        "413": *error

  /manifest/check/:
    post:
      operationId: checkManifest
      summary: Check the live flows against a manifest, and store nothing
      parameters: *manifest-parameters
      requestBody: *manifest
      responses: {"200": *verdict, "400": *error, "401": *error, "404": *error, "413": *error}

  /calls/:
    post:
      operationId: recordCalls
      summary: Store the records of calls, with a key that reports
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: array, items: {$ref: "#/components/schemas/CallRecord"}}
      responses:
        "200":
          description: How many were new, how many were known, and why any were refused.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/CallsReceipt"}
        "400": *error
        "401": *error
        "403": *error
        "413": *error

  /drafts/diff/:
    post:
      operationId: diffDrafts
      summary: Compare a folder with the drafts, with a key that edits
      requestBody: &folder
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/SyncRequest"}
      responses:
        "200":
          description: A report on each file.
          content: &reports
            application/json:
              schema: {$ref: "#/components/schemas/SyncAnswer"}
        "400": *error
        "401": *error
        "403": *error
        "413": *error

  /drafts/pull/:
    post:
      operationId: pullDrafts
      summary: Merge the drafts into a folder, with a key that edits
      description: Send `{}` for the text of every draft.
      requestBody: *folder
      responses: &merged
        "200": {description: "A report on each file, with its new base.", content: *reports}
        "409": {description: Nothing was written. The reports say why., content: *reports}
        "400": *error
        "401": *error
        "403": *error
        "413": *error

  /drafts/push/:
    post:
      operationId: pushDrafts
      summary: Merge a folder into the drafts, all or none, with a key that edits
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/PushRequest"}
      responses: *merged

  /schema/:
    get:
      operationId: getSchema
      summary: The JSON Schema of a flow
      security: []
      responses: &document
        "200":
          description: The document.
          content:
            application/json:
              schema: {type: object}

  /openapi.json:
    get:
      operationId: getDescription
      summary: This document
      security: []
      responses: *document

components:
  securitySchemes:
    key: {type: http, scheme: bearer}

  responses:
    Error:
      description: A refusal.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Error"}

  schemas:
    Error:
      type: object
      required: [error, message]
      properties:
        error:
          enum:
            - bad_request
            - foreign_lock
            - forbidden
            - invalid_calls
            - invalid_manifest
            - method_not_allowed
            - not_found
            - too_large
            - unauthorized
        message: {type: string}
        reason:
          description: Tells the CMS's own 401 or 404 from a proxy's.
          enum: [not_published, revoked_key, unknown_key, unknown_variant]

    PublishedFlows:
      type: object
      required: [flows]
      properties:
        flows:
          type: array
          items:
            type: object
            required: [slug, labels]
            properties:
              slug: {type: string}
              labels: {type: object, additionalProperties: {type: integer}}

    LiveProblems:
      type: object
      required: [bot, labels, checked, problems]
      properties:
        bot: {type: string}
        labels: {type: array, items: {type: string}}
        checked: {type: integer, description: How many versions were checked.}
        unchecked: {type: string, description: What could not be verified.}
        problems:
          type: array
          items:
            type: object
            required: [flow, label, version, code, severity, node, function, message]
            properties:
              flow: {type: string}
              label: {type: string}
              version: {type: integer}
              code: {type: string}
              severity: {enum: [error, warning]}
              node: {type: [string, "null"]}
              function: {type: [string, "null"]}
              message: {type: string}

    CallsReceipt:
      type: object
      required: [stored, repeated, refused]
      properties:
        stored: {type: integer}
        repeated: {type: integer}
        refused:
          type: array
          items:
            type: object
            required: [id, message]
            properties:
              id: {type: string, format: uuid}
              message: {type: string}
