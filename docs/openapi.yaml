openapi: 3.1.0
info:
  title: Tilewright
  version: 0.1.0
  summary: Vector tiles, queries and live layers
  description: >-
    Every GET also answers HEAD, and every route a CORS preflight. Any route may answer 403 for a
    refused host name and 503 when it is overloaded or its source has failed. With a read token set,
    reads answer 401 without it.
  license: { name: MIT, identifier: MIT }
servers:
  - url: http://127.0.0.1:3000
security: [{}, { bearer: [] }, { queryToken: [] }]
tags: [{ name: Tiles }, { name: Queries }, { name: Live }, { name: Server }, { name: Viewer }]

paths:
  /{source}/{z}/{x}/{y}:
    parameters:
      - $ref: '#/components/parameters/source'
      - { name: z, in: path, required: true, schema: { type: integer, minimum: 0 } }
      - { name: x, in: path, required: true, schema: { type: integer, minimum: 0 } }
      - name: y
        in: path
        required: true
        description: Counted from the north. It may have an ending, such as `.pbf` or `.mvt`.
        schema: { type: string, pattern: '^\d+(\.\w+)?$' }
    get:
      operationId: getTile
      tags: [Tiles]
      summary: A tile
      parameters:
        - $ref: '#/components/parameters/filter'
        - $ref: '#/components/parameters/fields'
        - name: v
          in: query
          description: The version that TileJSON gave. While it is current, the tile is immutable.
          schema: { type: string }
        - $ref: '#/components/parameters/ifNoneMatch'
      responses:
        '200':
          description: MVT 2.1, or an image from an archive of images.
          headers:
            ETag: { $ref: '#/components/headers/ETag' }
            Cache-Control: { required: true, schema: { type: string } }
            Server-Timing:
              description: Milliseconds in the `queue` and on the `cut`; absent on a cached tile.
              schema: { type: string }
            Tilewright-Thinned:
              description: Present if features were left out to keep within the size budget.
              schema: { const: 'true' }
          content:
            application/vnd.mapbox-vector-tile: {}
            image/*: {}
        '204': { description: The tile is empty. }
        '304': { $ref: '#/components/responses/Unchanged' }
        '400': { $ref: '#/components/responses/Invalid' }
        '404': { $ref: '#/components/responses/NotFound' }
        default: { $ref: '#/components/responses/Problem' }

  /{source}:
    parameters:
      - $ref: '#/components/parameters/source'
    get:
      operationId: getTileJson
      tags: [Tiles]
      summary: TileJSON 3.0
      description: '`filter` and `fields` are passed on to the URL of the tiles.'
      parameters:
        - $ref: '#/components/parameters/filter'
        - $ref: '#/components/parameters/fields'
      responses:
        '200':
          description: The source's description.
          content:
            application/json: { schema: { $ref: '#/components/schemas/TileJson' } }
        '400': { $ref: '#/components/responses/Invalid' }
        '404': { $ref: '#/components/responses/NotFound' }
        default: { $ref: '#/components/responses/Problem' }
    put:
      operationId: putLayer
      tags: [Live]
      summary: Create a live layer, or replace all of it
      security: [{ writeToken: [] }]
      parameters:
        - $ref: '#/components/parameters/ifMatch'
        - $ref: '#/components/parameters/ifNoneMatch'
      requestBody:
        required: true
        content:
          application/geo+json: { schema: { $ref: '#/components/schemas/FeatureCollection' } }
      responses:
        '200': { $ref: '#/components/responses/Written' }
        '201': { $ref: '#/components/responses/Created' }
        '400': { $ref: '#/components/responses/Invalid' }
        '401': { $ref: '#/components/responses/Unauthorized' }
        '405': { $ref: '#/components/responses/NotLive' }
        '412': { $ref: '#/components/responses/ConditionFailed' }
        '413': { $ref: '#/components/responses/TooLarge' }
        default: { $ref: '#/components/responses/Problem' }
    delete:
      operationId: deleteLayer
      tags: [Live]
      summary: Remove a live layer; a configured one stays, empty
      security: [{ writeToken: [] }]
      parameters:
        - $ref: '#/components/parameters/ifMatch'
      responses:
        '200': { $ref: '#/components/responses/Written' }
        '401': { $ref: '#/components/responses/Unauthorized' }
        '404': { $ref: '#/components/responses/NotFound' }
        '405': { $ref: '#/components/responses/NotLive' }
        '412': { $ref: '#/components/responses/ConditionFailed' }
        default: { $ref: '#/components/responses/Problem' }

  /{source}/style.json:
    parameters:
      - $ref: '#/components/parameters/source'
    get:
      operationId: getStyle
      tags: [Tiles]
      summary: A MapLibre style that needs no glyphs or sprites
      parameters:
        - $ref: '#/components/parameters/filter'
        - $ref: '#/components/parameters/fields'
        - { name: theme, in: query, schema: { enum: [light, dark], default: light } }
      responses:
        '200':
          description: The style.
          content:
            application/json: { schema: { $ref: '#/components/schemas/Style' } }
        '400': { $ref: '#/components/responses/Invalid' }
        '404': { $ref: '#/components/responses/NotFound' }
        default: { $ref: '#/components/responses/Problem' }

  /{source}/stats:
    parameters:
      - $ref: '#/components/parameters/source'
    get:
      operationId: getStats
      tags: [Queries]
      summary: Counts, and each field's range or categories
      parameters:
        - $ref: '#/components/parameters/filter'
        - $ref: '#/components/parameters/fields'
      responses:
        '200':
          description: The figures of the features that match.
          content:
            application/json: { schema: { $ref: '#/components/schemas/Stats' } }
        '400': { $ref: '#/components/responses/Invalid' }
        '404': { $ref: '#/components/responses/NotFound' }
        default: { $ref: '#/components/responses/Problem' }

  /{source}/features:
    parameters:
      - $ref: '#/components/parameters/source'
    get:
      operationId: listFeatures
      tags: [Queries]
      summary: A page of features
      parameters:
        - $ref: '#/components/parameters/filter'
        - $ref: '#/components/parameters/fields'
        - $ref: '#/components/parameters/bbox'
        - name: limit
          in: query
          description: The size of the page; 0 gives the count alone.
          schema: { type: integer, minimum: 0, maximum: 10000, default: 100 }
        - { name: offset, in: query, schema: { type: integer, minimum: 0, default: 0 } }
        - $ref: '#/components/parameters/simplify'
        - $ref: '#/components/parameters/ifNoneMatch'
      responses:
        '200':
          description: The page.
          headers:
            ETag: { $ref: '#/components/headers/ETag' }
          content:
            application/geo+json: { schema: { $ref: '#/components/schemas/FeaturePage' } }
        '304': { $ref: '#/components/responses/Unchanged' }
        '400': { $ref: '#/components/responses/Invalid' }
        '404': { $ref: '#/components/responses/NotFound' }
        default: { $ref: '#/components/responses/Problem' }
    post:
      operationId: upsertFeatures
      tags: [Live]
      summary: Create or replace features, by id
      security: [{ writeToken: [] }]
      parameters:
        - $ref: '#/components/parameters/ifMatch'
      requestBody:
        required: true
        content:
          application/geo+json:
            schema:
              oneOf:
                - $ref: '#/components/schemas/Feature'
                - $ref: '#/components/schemas/FeatureCollection'
          application/x-ndjson:
            schema: { type: string, description: One Feature a line. }
      responses:
        '200': { $ref: '#/components/responses/Written' }
        '400': { $ref: '#/components/responses/Invalid' }
        '401': { $ref: '#/components/responses/Unauthorized' }
        '404': { $ref: '#/components/responses/NotFound' }
        '405': { $ref: '#/components/responses/NotLive' }
        '412': { $ref: '#/components/responses/ConditionFailed' }
        '413': { $ref: '#/components/responses/TooLarge' }
        default: { $ref: '#/components/responses/Problem' }
    delete:
      operationId: deleteFeatures
      tags: [Live]
      summary: Delete those of the named features that exist
      security: [{ writeToken: [] }]
      parameters:
        - $ref: '#/components/parameters/ifMatch'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [ids]
              properties:
                ids: { type: array, items: { $ref: '#/components/schemas/Id' } }
      responses:
        '200': { $ref: '#/components/responses/Written' }
        '400': { $ref: '#/components/responses/Invalid' }
        '401': { $ref: '#/components/responses/Unauthorized' }
        '404': { $ref: '#/components/responses/NotFound' }
        '405': { $ref: '#/components/responses/NotLive' }
        '412': { $ref: '#/components/responses/ConditionFailed' }
        '413': { $ref: '#/components/responses/TooLarge' }
        default: { $ref: '#/components/responses/Problem' }

  /{source}/features/{id}:
    parameters:
      - $ref: '#/components/parameters/source'
      - { name: id, in: path, required: true, schema: { type: string } }
    get:
      operationId: getFeature
      tags: [Queries]
      summary: One feature
      parameters:
        - $ref: '#/components/parameters/fields'
        - $ref: '#/components/parameters/simplify'
        - $ref: '#/components/parameters/ifNoneMatch'
      responses:
        '200':
          description: The feature.
          headers:
            ETag: { $ref: '#/components/headers/ETag' }
          content:
            application/geo+json: { schema: { $ref: '#/components/schemas/Feature' } }
        '304': { $ref: '#/components/responses/Unchanged' }
        '400': { $ref: '#/components/responses/Invalid' }
        '404': { $ref: '#/components/responses/NotFound' }
        default: { $ref: '#/components/responses/Problem' }
    put:
      operationId: putFeature
      tags: [Live]
      summary: Create or replace one feature
      security: [{ writeToken: [] }]
      parameters:
        - $ref: '#/components/parameters/ifMatch'
        - $ref: '#/components/parameters/ifNoneMatch'
      requestBody:
        required: true
        content:
          application/geo+json: { schema: { $ref: '#/components/schemas/Feature' } }
      responses:
        '200': { $ref: '#/components/responses/Written' }
        '201': { $ref: '#/components/responses/Created' }
        '400': { $ref: '#/components/responses/Invalid' }
        '401': { $ref: '#/components/responses/Unauthorized' }
        '404': { $ref: '#/components/responses/NotFound' }
        '405': { $ref: '#/components/responses/NotLive' }
        '412': { $ref: '#/components/responses/ConditionFailed' }
        '413': { $ref: '#/components/responses/TooLarge' }
        default: { $ref: '#/components/responses/Problem' }
    delete:
      operationId: deleteFeature
      tags: [Live]
      summary: Delete one feature
      security: [{ writeToken: [] }]
      parameters:
        - $ref: '#/components/parameters/ifMatch'
      responses:
        '200': { $ref: '#/components/responses/Written' }
        '401': { $ref: '#/components/responses/Unauthorized' }
        '404': { $ref: '#/components/responses/NotFound' }
        '405': { $ref: '#/components/responses/NotLive' }
        '412': { $ref: '#/components/responses/ConditionFailed' }
        default: { $ref: '#/components/responses/Problem' }

  /_/events:
    get:
      operationId: followChanges
      tags: [Live]
      summary: Changes, as server-sent events
      parameters:
        - name: sources
          in: query
          description: Names, separated by commas. By default, all.
          schema: { type: string }
        - $ref: '#/components/parameters/bbox'
        - {
            name: Last-Event-ID,
            in: header,
            description: Where to resume.,
            schema: { type: string },
          }
        - {
            name: last_event_id,
            in: query,
            description: Where to resume.,
            schema: { type: string },
          }
      responses:
        '200':
          description: An endless stream. The `data` of each message is a `ChangeEvent`.
          content:
            text/event-stream: {}
        '400': { $ref: '#/components/responses/Invalid' }
        default: { $ref: '#/components/responses/Problem' }

  /catalog:
    get:
      operationId: getCatalog
      tags: [Server]
      summary: Every source, with its state
      responses:
        '200':
          description: The sources, by name.
          content:
            application/json: { schema: { $ref: '#/components/schemas/Catalog' } }
        default: { $ref: '#/components/responses/Problem' }

  /health:
    get:
      operationId: getHealth
      tags: [Server]
      summary: Liveness
      security: []
      responses:
        '200':
          description: The process can answer.
          content:
            text/plain: { schema: { const: OK } }
        default: { $ref: '#/components/responses/Problem' }

  /_/ready:
    get:
      operationId: getReady
      tags: [Server]
      summary: Readiness; 503 while the inputs load, and while shutting down
      security: []
      responses:
        '200':
          description: Everything named at the start is loaded.
          content:
            application/json: { schema: { const: { status: ready } } }
        default: { $ref: '#/components/responses/Problem' }

  /_/metrics:
    get:
      operationId: getMetrics
      tags: [Server]
      summary: Metrics
      responses:
        '200':
          description: Prometheus text.
          content:
            text/plain: {}
        default: { $ref: '#/components/responses/Problem' }

  /:
    get:
      operationId: getViewer
      tags: [Viewer]
      summary: The viewer
      security: []
      responses:
        '200':
          description: The page.
          content:
            text/html: {}
        default: { $ref: '#/components/responses/Problem' }

  /_/viewer/{file}:
    parameters:
      - { name: file, in: path, required: true, schema: { type: string } }
    get:
      operationId: getViewerFile
      tags: [Viewer]
      summary: A file of the viewer's
      security: []
      responses:
        '200':
          description: The file.
          content:
            '*/*': {}
        '404': { $ref: '#/components/responses/NotFound' }
        default: { $ref: '#/components/responses/Problem' }

  /_/live.js:
    get:
      operationId: getLiveModule
      tags: [Live]
      summary: The browser module that keeps a map current
      security: []
      responses:
        '200':
          description: An ES module that exports `follow`.
          content:
            text/javascript: {}
        default: { $ref: '#/components/responses/Problem' }

components:
  securitySchemes:
    bearer: { type: http, scheme: bearer, description: The read token or the write token. }
    queryToken: { type: apiKey, in: query, name: token, description: The read token. }
    writeToken:
      type: http
      scheme: bearer
      description: '`TILEWRIGHT_WRITE_TOKEN`. A server that has none answers every write with 403.'

  parameters:
    source:
      name: source
      in: path
      required: true
      description: A name from the catalog. For tiles, TileJSON and styles, also several with commas.
      schema: { type: string }
    filter:
      name: filter
      in: query
      description: CQL2 text, such as `population > 1e6`.
      schema: { type: string, maxLength: 8192 }
    fields:
      name: fields
      in: query
      description: The properties to give, separated by commas. Empty chooses none.
      schema: { type: string }
    bbox:
      name: bbox
      in: query
      description: West, south, east and north, in degrees. A west greater than east spans 180°.
      explode: false
      schema: { $ref: '#/components/schemas/Bounds' }
    simplify:
      name: simplify
      in: query
      description: A tolerance in degrees.
      schema: { type: number, minimum: 0, maximum: 360 }
    ifMatch:
      name: If-Match
      in: header
      description: The `ETag` of the feature or the layer, or `*` for any that exists.
      schema: { type: string }
    ifNoneMatch:
      name: If-None-Match
      in: header
      description: An `ETag` that the client holds. In a write, `*` asks that nothing is replaced.
      schema: { type: string }

  headers:
    ETag: { required: true, schema: { type: string, pattern: '^(W/)?".+"$' } }

  responses:
    Unchanged: { description: The client's copy is current. }
    Written:
      description: The write is stored, and is in every later answer.
      content: &result
        application/json: { schema: { $ref: '#/components/schemas/WriteResult' } }
    Created:
      description: It did not exist, and is now stored.
      headers:
        ETag: { $ref: '#/components/headers/ETag' }
      content: *result
    Problem:
      description: Any other error. A 503 comes with `Retry-After`.
      content: &problem
        application/problem+json: { schema: { $ref: '#/components/schemas/Problem' } }
    Invalid: { description: 'A bad address, parameter or body.', content: *problem }
    Unauthorized: { description: The token is missing or wrong., content: *problem }
    NotFound: { description: 'There is no such source, zoom, feature or file.', content: *problem }
    NotLive: { description: The source is not a live layer., content: *problem }
    ConditionFailed: { description: '`If-Match` or `If-None-Match` failed.', content: *problem }
    TooLarge: { description: The body is over `--max-body-size`., content: *problem }

  schemas:
    Id: { type: [string, number] }
    Count: { type: integer, minimum: 0 }
    Bounds: { type: array, items: { type: number }, minItems: 4, maxItems: 4 }
    FieldTypes: { type: object, additionalProperties: { type: string } }

    Problem:
      type: object
      required: [title, status, detail]
      additionalProperties: false
      properties:
        title: { type: string }
        status: { type: integer }
        detail: { type: string }

    Catalog:
      type: object
      required: [tiles]
      additionalProperties: false
      properties:
        tiles:
          type: object
          additionalProperties:
            type: object
            required: [name, state]
            additionalProperties: false
            properties:
              name: { type: string }
              state: { enum: [loading, ready, failed] }
              content_type: { type: string }
              attribution: { type: string }
              error: { type: string, description: 'With `ready`, the last good data is served.' }

    TileJson:
      type: object
      description: An archive or a PostGIS comment may add members of its own.
      required: [tilejson, name, tiles, minzoom, maxzoom, bounds, center]
      properties:
        tilejson: { const: 3.0.0 }
        name: { type: string }
        scheme: { const: xyz }
        tiles: { type: array, items: { type: string }, minItems: 1 }
        minzoom: { $ref: '#/components/schemas/Count' }
        maxzoom: { $ref: '#/components/schemas/Count' }
        bounds: { $ref: '#/components/schemas/Bounds' }
        center: { type: array, items: { type: number }, minItems: 3, maxItems: 3 }
        attribution: { type: string }
        live_version: { type: integer, description: The version of a live layer. }
        vector_layers:
          type: array
          items:
            type: object
            required: [id, fields]
            properties:
              id: { type: string }
              fields: { $ref: '#/components/schemas/FieldTypes' }
              other_fields:
                $ref: '#/components/schemas/FieldTypes'
                description: Published, but not in these tiles.
              minzoom: { $ref: '#/components/schemas/Count' }
              maxzoom: { $ref: '#/components/schemas/Count' }

    Style:
      type: object
      required: [version, sources, layers]
      properties:
        version: { const: 8 }
        sources: { type: object }
        layers: { type: array, items: { type: object, required: [id, type] } }

    Stats:
      type: object
      required: [featureCount, bounds, kinds, fields]
      additionalProperties: false
      properties:
        featureCount: { $ref: '#/components/schemas/Count' }
        bounds:
          description: Of the whole layer, whatever the filter; null if it is empty.
          oneOf: [{ $ref: '#/components/schemas/Bounds' }, { type: 'null' }]
        estimated: { const: true, description: The figures come from a sample of a large table. }
        kinds: { type: array, items: { enum: [point, line, polygon] } }
        fields: { type: array, items: { $ref: '#/components/schemas/FieldStats' } }

    FieldStats:
      type: object
      required: [name, type, count, distinct]
      additionalProperties: false
      properties:
        name: { type: string }
        type: { enum: [String, Number, Boolean, Mixed] }
        count: { $ref: '#/components/schemas/Count' }
        distinct: { $ref: '#/components/schemas/Count' }
        categories:
          type: array
          description: The commonest values, commonest first.
          maxItems: 50
          items:
            type: object
            required: [value, count]
            additionalProperties: false
            properties:
              value: { type: [string, number, boolean] }
              count: { $ref: '#/components/schemas/Count' }
        min: { type: number }
        max: { type: number }
        mean: { type: number }
        histogram: { type: array, items: { $ref: '#/components/schemas/Count' }, maxItems: 20 }
        quantiles: { type: array, items: { type: number }, minItems: 11, maxItems: 11 }

    Feature:
      type: object
      required: [type]
      properties:
        type: { const: Feature }
        id: { $ref: '#/components/schemas/Id' }
        properties: { type: [object, 'null'] }
        geometry: { type: [object, 'null'], required: [type] }

    FeatureCollection:
      type: object
      required: [type, features]
      properties:
        type: { const: FeatureCollection }
        features: { type: array, items: { $ref: '#/components/schemas/Feature' } }

    FeaturePage:
      allOf: [{ $ref: '#/components/schemas/FeatureCollection' }]
      type: object
      required: [numberMatched, numberReturned]
      unevaluatedProperties: false
      properties:
        numberMatched: { $ref: '#/components/schemas/Count' }
        numberReturned: { $ref: '#/components/schemas/Count' }

    WriteResult:
      type: object
      required: [version, created, updated, deleted, skipped, withoutGeometry]
      additionalProperties: false
      properties:
        version: { $ref: '#/components/schemas/Count' }
        created: { $ref: '#/components/schemas/Count' }
        updated: { $ref: '#/components/schemas/Count' }
        deleted: { $ref: '#/components/schemas/Count' }
        skipped: { $ref: '#/components/schemas/Count' }
        withoutGeometry: { $ref: '#/components/schemas/Count' }
        ids:
          type: array
          description: Of an upsert, in the order of its body.
          items: { $ref: '#/components/schemas/Id' }

    ChangeEvent:
      type: object
      required: [source]
      additionalProperties: false
      properties:
        source: { type: string }
        version: { $ref: '#/components/schemas/Count' }
        boxes:
          type: array
          description: They cover the old and new shapes. Without them, anything may have changed.
          maxItems: 32
          items: { $ref: '#/components/schemas/Bounds' }
        removed: { const: true }
