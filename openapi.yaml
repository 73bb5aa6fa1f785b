info:
  description: |
    Train, version and serve geometric classifiers: upload a table, train a model on it, and score rows.

    Send `Authorization: Bearer KEY`. Each operation's `x-role` is the least role that may call it: `scorer`,
    then `modeller`, then `admin`. Errors are RFC 9457 problem documents, except under `/v2`.
  title: Stolp
  version: 0.1.0
security:
- key: []
paths:
  /v1/datasets:
    post:
      responses:
        '201':
          description: Created
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Dataset'
              example:
                id: 6f1c0e0a8d6b4c0f9a3e5b7d2c4f6a81
                rows: 4
                sha256: 22b2e42f1a81cc44e7f2a4091a0e46b43ede91235a3bfb2920b0aa133b810f26
                columns:
                - name: application
                  type: category
                  missing: 0
                  distinct: 4
                - name: income
                  type: number
                  missing: 0
                  distinct: 4
                - name: home
                  type: category
                  missing: 0
                  distinct: 2
                - name: debt
                  type: number
                  missing: 1
                  distinct: 3
                - name: default
                  type: number
                  missing: 0
                  distinct: 2
                warnings: []
                author: admin
                created_at: '2026-03-02T09:30:00+00:00'
        '401':
          $ref: '#/components/responses/UNAUTHORIZED'
        '403':
          $ref: '#/components/responses/FORBIDDEN'
        '413':
          $ref: '#/components/responses/TOO_LARGE'
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_CONTENT'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: Upload a table.
      description: |-
        The body is the file itself, under any Content-Type, or a form with one file: CSV, TSV, JSON records,
        Parquet or xlsx.
      tags:
      - datasets
      requestBody:
        required: true
        content:
          text/csv:
            schema:
              type: string
            example: |
              application,income,home,debt,default
              A-1,1200.5,rent,900,1
              A-2,3400,own,,0
              A-3,2800,own,150,0
              A-4,950,rent,700,1
          application/vnd.apache.parquet:
            schema:
              type: string
              format: binary
          application/vnd.openxmlformats-officedocument.spreadsheetml.sheet:
            schema:
              type: string
              format: binary
          application/octet-stream:
            schema:
              type: string
              format: binary
      x-role: modeller
      operationId: upload_dataset
    get:
      parameters:
      - in: query
        name: limit
        schema:
          type: integer
          default: 100
          minimum: 1
          maximum: 1000
        required: false
      - in: query
        name: offset
        schema:
          type: integer
          default: 0
          minimum: 0
          maximum: 2147483647
        required: false
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/DatasetList'
        '401':
          $ref: '#/components/responses/UNAUTHORIZED'
        '403':
          $ref: '#/components/responses/FORBIDDEN'
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_CONTENT'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: List the data sets, newest first.
      tags:
      - datasets
      x-role: modeller
      operationId: list_datasets
  /v1/datasets/{id}:
    get:
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Dataset'
              example:
                id: 6f1c0e0a8d6b4c0f9a3e5b7d2c4f6a81
                rows: 4
                sha256: 22b2e42f1a81cc44e7f2a4091a0e46b43ede91235a3bfb2920b0aa133b810f26
                columns:
                - name: application
                  type: category
                  missing: 0
                  distinct: 4
                - name: income
                  type: number
                  missing: 0
                  distinct: 4
                - name: home
                  type: category
                  missing: 0
                  distinct: 2
                - name: debt
                  type: number
                  missing: 1
                  distinct: 3
                - name: default
                  type: number
                  missing: 0
                  distinct: 2
                warnings: []
                author: admin
                created_at: '2026-03-02T09:30:00+00:00'
        '401':
          $ref: '#/components/responses/UNAUTHORIZED'
        '403':
          $ref: '#/components/responses/FORBIDDEN'
        '404':
          $ref: '#/components/responses/NOT_FOUND'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: Show a data set's columns.
      tags:
      - datasets
      x-role: modeller
      operationId: get_dataset
    parameters:
    - in: path
      name: id
      required: true
      schema:
        type: string
        minLength: 1
    delete:
      responses:
        '204':
          description: No Content
        '401':
          $ref: '#/components/responses/UNAUTHORIZED'
        '403':
          $ref: '#/components/responses/FORBIDDEN'
        '404':
          $ref: '#/components/responses/NOT_FOUND'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: Delete a data set.
      description: Versions trained on it go on scoring.
      tags:
      - datasets
      x-role: modeller
      operationId: delete_dataset
  /v1/models/{name}/train/pillars:
    post:
      responses:
        '202':
          description: Accepted
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
              example:
                id: c47a9e2b51d04f7c8e6b0a3d9f125e70
                kind: train
                model: loans
                status: queued
                progress: 0.0
                stage: null
                version: null
                error: null
                attempt: 0
                author: admin
                created_at: '2026-03-02T09:31:00+00:00'
                started_at: null
                finished_at: null
        '401':
          $ref: '#/components/responses/UNAUTHORIZED'
        '403':
          $ref: '#/components/responses/FORBIDDEN'
        '404':
          $ref: '#/components/responses/NOT_FOUND'
        '413':
          $ref: '#/components/responses/TOO_LARGE'
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_CONTENT'
        '503':
          $ref: '#/components/responses/SERVICE_UNAVAILABLE'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/PillarsRequest'
            example:
              dataset: 6f1c0e0a8d6b4c0f9a3e5b7d2c4f6a81
              target: default
              positive_class: 1
              id_column: application
              params:
                variant: robust
      summary: 'Train a version: FRiS pillars.'
      description: |-
        The request is checked against its data set at once; the job at `Location` does the rest. A model's
        first version becomes its `champion`, and no later training moves an alias.
      tags:
      - training
      x-role: modeller
      operationId: train_pillars
    parameters:
    - in: path
      name: name
      schema:
        type: string
        description: A model's name.
        pattern: ^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$
        examples:
        - loans
      required: true
  /v1/models/{name}/train/fuzzy-tree:
    post:
      responses:
        '202':
          description: Accepted
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
              example:
                id: c47a9e2b51d04f7c8e6b0a3d9f125e70
                kind: train
                model: loans
                status: queued
                progress: 0.0
                stage: null
                version: null
                error: null
                attempt: 0
                author: admin
                created_at: '2026-03-02T09:31:00+00:00'
                started_at: null
                finished_at: null
        '401':
          $ref: '#/components/responses/UNAUTHORIZED'
        '403':
          $ref: '#/components/responses/FORBIDDEN'
        '404':
          $ref: '#/components/responses/NOT_FOUND'
        '413':
          $ref: '#/components/responses/TOO_LARGE'
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_CONTENT'
        '503':
          $ref: '#/components/responses/SERVICE_UNAVAILABLE'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/FuzzyTreeRequest'
            example:
              dataset: 6f1c0e0a8d6b4c0f9a3e5b7d2c4f6a81
              target: default
              positive_class: 1
              id_column: application
              params:
                variant: robust
      summary: 'Train a version: Fuzzy tree.'
      description: |-
        The request is checked against its data set at once; the job at `Location` does the rest. A model's
        first version becomes its `champion`, and no later training moves an alias.
      tags:
      - training
      x-role: modeller
      operationId: train_fuzzy_tree
    parameters:
    - in: path
      name: name
      schema:
        type: string
        description: A model's name.
        pattern: ^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$
        examples:
        - loans
      required: true
  /v1/models/{name}/train/own-space:
    post:
      responses:
        '202':
          description: Accepted
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
              example:
                id: c47a9e2b51d04f7c8e6b0a3d9f125e70
                kind: train
                model: loans
                status: queued
                progress: 0.0
                stage: null
                version: null
                error: null
                attempt: 0
                author: admin
                created_at: '2026-03-02T09:31:00+00:00'
                started_at: null
                finished_at: null
        '401':
          $ref: '#/components/responses/UNAUTHORIZED'
        '403':
          $ref: '#/components/responses/FORBIDDEN'
        '404':
          $ref: '#/components/responses/NOT_FOUND'
        '413':
          $ref: '#/components/responses/TOO_LARGE'
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_CONTENT'
        '503':
          $ref: '#/components/responses/SERVICE_UNAVAILABLE'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/OwnSpaceRequest'
            example:
              dataset: 6f1c0e0a8d6b4c0f9a3e5b7d2c4f6a81
              target: default
              positive_class: 1
              id_column: application
              params:
                variant: robust
      summary: 'Train a version: Own feature spaces.'
      description: |-
        The request is checked against its data set at once; the job at `Location` does the rest. A model's
        first version becomes its `champion`, and no later training moves an alias.
      tags:
      - training
      x-role: modeller
      operationId: train_own_space
    parameters:
    - in: path
      name: name
      schema:
        type: string
        description: A model's name.
        pattern: ^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$
        examples:
        - loans
      required: true
  /v1/models/{name}/train/hyperplanes:
    post:
      responses:
        '202':
          description: Accepted
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
              example:
                id: c47a9e2b51d04f7c8e6b0a3d9f125e70
                kind: train
                model: loans
                status: queued
                progress: 0.0
                stage: null
                version: null
                error: null
                attempt: 0
                author: admin
                created_at: '2026-03-02T09:31:00+00:00'
                started_at: null
                finished_at: null
        '401':
          $ref: '#/components/responses/UNAUTHORIZED'
        '403':
          $ref: '#/components/responses/FORBIDDEN'
        '404':
          $ref: '#/components/responses/NOT_FOUND'
        '413':
          $ref: '#/components/responses/TOO_LARGE'
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_CONTENT'
        '503':
          $ref: '#/components/responses/SERVICE_UNAVAILABLE'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/HyperplanesRequest'
            example:
              dataset: 6f1c0e0a8d6b4c0f9a3e5b7d2c4f6a81
              target: default
              positive_class: 1
              id_column: application
              params:
                variant: robust
      summary: 'Train a version: Hyperplanes.'
      description: |-
        The request is checked against its data set at once; the job at `Location` does the rest. A model's
        first version becomes its `champion`, and no later training moves an alias.
      tags:
      - training
      x-role: modeller
      operationId: train_hyperplanes
    parameters:
    - in: path
      name: name
      schema:
        type: string
        description: A model's name.
        pattern: ^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$
        examples:
        - loans
      required: true
  /v1/models/{name}/train/auto:
    post:
      responses:
        '202':
          description: Accepted
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
              example:
                id: c47a9e2b51d04f7c8e6b0a3d9f125e70
                kind: train
                model: loans
                status: queued
                progress: 0.0
                stage: null
                version: null
                error: null
                attempt: 0
                author: admin
                created_at: '2026-03-02T09:31:00+00:00'
                started_at: null
                finished_at: null
        '401':
          $ref: '#/components/responses/UNAUTHORIZED'
        '403':
          $ref: '#/components/responses/FORBIDDEN'
        '404':
          $ref: '#/components/responses/NOT_FOUND'
        '413':
          $ref: '#/components/responses/TOO_LARGE'
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_CONTENT'
        '503':
          $ref: '#/components/responses/SERVICE_UNAVAILABLE'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/AutoRequest'
            example:
              dataset: 6f1c0e0a8d6b4c0f9a3e5b7d2c4f6a81
              target: default
              positive_class: 1
              id_column: application
              params:
                variant: robust
      summary: 'Train a version: The best of all methods.'
      description: |-
        The request is checked against its data set at once; the job at `Location` does the rest. A model's
        first version becomes its `champion`, and no later training moves an alias.
      tags:
      - training
      x-role: modeller
      operationId: train_auto
    parameters:
    - in: path
      name: name
      schema:
        type: string
        description: A model's name.
        pattern: ^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$
        examples:
        - loans
      required: true
  /v1/jobs:
    get:
      parameters:
      - in: query
        name: limit
        schema:
          type: integer
          default: 100
          minimum: 1
          maximum: 1000
        required: false
      - in: query
        name: offset
        schema:
          type: integer
          default: 0
          minimum: 0
          maximum: 2147483647
        required: false
      - in: query
        name: model
        schema:
          type: string
          minLength: 1
          maxLength: 100
          pattern: ^[^\u0000]*$
        required: false
      - in: query
        name: status
        schema:
          type: string
          enum:
          - queued
          - running
          - succeeded
          - failed
          - cancelled
        required: false
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/JobList'
        '401':
          $ref: '#/components/responses/UNAUTHORIZED'
        '403':
          $ref: '#/components/responses/FORBIDDEN'
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_CONTENT'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: List the jobs, newest first.
      tags:
      - jobs
      x-role: modeller
      operationId: list_jobs
  /v1/jobs/{id}:
    get:
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
              example:
                id: c47a9e2b51d04f7c8e6b0a3d9f125e70
                kind: train
                model: loans
                status: running
                progress: 0.6
                stage: fitting
                version: null
                error: null
                attempt: 1
                author: admin
                created_at: '2026-03-02T09:31:00+00:00'
                started_at: '2026-03-02T09:31:00+00:00'
                finished_at: null
        '401':
          $ref: '#/components/responses/UNAUTHORIZED'
        '403':
          $ref: '#/components/responses/FORBIDDEN'
        '404':
          $ref: '#/components/responses/NOT_FOUND'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: Show a job's progress, or how it ended.
      tags:
      - jobs
      x-role: modeller
      operationId: get_job
    parameters:
    - in: path
      name: id
      required: true
      schema:
        type: string
        minLength: 1
  /v1/jobs/{id}/cancel:
    post:
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
        '401':
          $ref: '#/components/responses/UNAUTHORIZED'
        '403':
          $ref: '#/components/responses/FORBIDDEN'
        '404':
          $ref: '#/components/responses/NOT_FOUND'
        '409':
          $ref: '#/components/responses/CONFLICT'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: Cancel a queued or running job.
      description: Once this has answered, the job stores nothing.
      tags:
      - jobs
      x-role: modeller
      operationId: cancel_job
    parameters:
    - in: path
      name: id
      required: true
      schema:
        type: string
        minLength: 1
  /v1/models/{name}/predict:
    post:
      parameters:
      - in: query
        name: version
        description: A version's number or an alias.
        schema:
          type: string
          default: champion
        required: false
      - in: query
        name: explain
        description: Add reasons, contributions and evidence.
        schema:
          type: boolean
          default: false
        required: false
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Predictions'
              example:
                model: loans
                version: 3
                request_id: 0b9d5c1e7a2f4e68b3c1d9f0a7e54c22
                classes:
                - 0
                - 1
                predictions:
                - id: A-17
                  label: 0
                  probabilities:
                  - 0.93
                  - 0.07
                  probability: 0.07
                  points: 562
            text/csv:
              schema:
                type: string
        '401':
          $ref: '#/components/responses/UNAUTHORIZED'
        '403':
          $ref: '#/components/responses/FORBIDDEN'
        '404':
          $ref: '#/components/responses/NOT_FOUND'
        '409':
          $ref: '#/components/responses/CONFLICT'
        '413':
          $ref: '#/components/responses/TOO_LARGE'
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_CONTENT'
        '503':
          $ref: '#/components/responses/SERVICE_UNAVAILABLE'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: Score rows.
      description: |-
        Send JSON records or a file; `Accept: text/csv` gives CSV back. A row gets the same answer alone or in
        a batch. The header `X-Model-Version` names the version that answered. The answer is in the decision log
        before it is sent. A file's `warnings` are also in the header `X-Warnings`, as a JSON list.
      tags:
      - predictions
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Records'
            example:
              records:
              - application: A-17
                income: 3100
                home: own
                debt: null
          text/csv:
            schema:
              type: string
            example: |
              application,income,home,debt
              A-17,3100,own,
          application/vnd.apache.parquet:
            schema:
              type: string
              format: binary
          application/vnd.openxmlformats-officedocument.spreadsheetml.sheet:
            schema:
              type: string
              format: binary
          multipart/form-data:
            schema:
              type: object
              properties:
                file:
                  type: string
                  format: binary
              required:
              - file
      x-role: scorer
      operationId: predict
    parameters:
    - in: path
      name: name
      schema:
        type: string
        description: A model's name.
        pattern: ^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$
        examples:
        - loans
      required: true
    - in: header
      name: Idempotency-Key
      description: The same API key, sending it again with the same request, gets the first answer.
      schema:
        type: string
        minLength: 1
        maxLength: 255
  /v1/models/{name}/score:
    post:
      responses:
        '202':
          description: Accepted
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
              example:
                id: c47a9e2b51d04f7c8e6b0a3d9f125e70
                kind: score
                model: loans
                status: queued
                progress: 0.0
                stage: null
                version: 3
                error: null
                attempt: 0
                author: admin
                created_at: '2026-03-02T09:31:00+00:00'
                started_at: null
                finished_at: null
        '401':
          $ref: '#/components/responses/UNAUTHORIZED'
        '403':
          $ref: '#/components/responses/FORBIDDEN'
        '404':
          $ref: '#/components/responses/NOT_FOUND'
        '409':
          $ref: '#/components/responses/CONFLICT'
        '413':
          $ref: '#/components/responses/TOO_LARGE'
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_CONTENT'
        '503':
          $ref: '#/components/responses/SERVICE_UNAVAILABLE'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ScoreRequest'
            example:
              dataset: 6f1c0e0a8d6b4c0f9a3e5b7d2c4f6a81
              version: champion
      summary: Score a data set as a job.
      description: The version and the policy are those of this moment. The answers are not written to the decision
        log.
      tags:
      - batches
      x-role: modeller
      operationId: score_dataset
    parameters:
    - in: path
      name: name
      schema:
        type: string
        description: A model's name.
        pattern: ^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$
        examples:
        - loans
      required: true
  /v1/jobs/{id}/result:
    get:
      responses:
        '200':
          description: OK
          content:
            text/csv:
              schema:
                type: string
        '401':
          $ref: '#/components/responses/UNAUTHORIZED'
        '403':
          $ref: '#/components/responses/FORBIDDEN'
        '404':
          $ref: '#/components/responses/NOT_FOUND'
        '409':
          $ref: '#/components/responses/CONFLICT'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: Download a scoring job's answers.
      description: The CSV is that of predict, with one line for each of the data set's rows, in their order.
      tags:
      - batches
      x-role: modeller
      operationId: get_result
    parameters:
    - in: path
      name: id
      required: true
      schema:
        type: string
        minLength: 1
    delete:
      responses:
        '204':
          description: No Content
        '401':
          $ref: '#/components/responses/UNAUTHORIZED'
        '403':
          $ref: '#/components/responses/FORBIDDEN'
        '404':
          $ref: '#/components/responses/NOT_FOUND'
        '409':
          $ref: '#/components/responses/CONFLICT'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: Delete a scoring job's answers.
      tags:
      - batches
      x-role: modeller
      operationId: delete_result
  /v2:
    get:
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ServerMetadata'
        '401':
          $ref: '#/components/responses/INFERENCE_ERROR'
        '403':
          $ref: '#/components/responses/INFERENCE_ERROR'
        default:
          $ref: '#/components/responses/INFERENCE_ERROR'
      summary: Name the server.
      tags:
      - inference
      x-role: scorer
      operationId: get_server_metadata
  /v2/health/live:
    get:
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Readiness'
        default:
          $ref: '#/components/responses/INFERENCE_ERROR'
      summary: Say that the process answers.
      tags:
      - inference
      security: []
      operationId: check_server_live
  /v2/health/ready:
    get:
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Readiness'
        default:
          $ref: '#/components/responses/INFERENCE_ERROR'
      summary: Say that the server can score.
      tags:
      - inference
      security: []
      operationId: check_server_ready
  /v2/models/{name}/ready:
    get:
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Readiness'
        '401':
          $ref: '#/components/responses/INFERENCE_ERROR'
        '403':
          $ref: '#/components/responses/INFERENCE_ERROR'
        '404':
          $ref: '#/components/responses/INFERENCE_ERROR'
        '409':
          $ref: '#/components/responses/INFERENCE_ERROR'
        default:
          $ref: '#/components/responses/INFERENCE_ERROR'
      summary: Load a version, and say that it can score.
      tags:
      - inference
      x-role: scorer
      operationId: check_model_ready
    parameters:
    - in: path
      name: name
      schema:
        type: string
        description: A model's name.
        pattern: ^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$
        examples:
        - loans
      required: true
  /v2/models/{name}/versions/{ref}/ready:
    get:
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Readiness'
        '401':
          $ref: '#/components/responses/INFERENCE_ERROR'
        '403':
          $ref: '#/components/responses/INFERENCE_ERROR'
        '404':
          $ref: '#/components/responses/INFERENCE_ERROR'
        '409':
          $ref: '#/components/responses/INFERENCE_ERROR'
        default:
          $ref: '#/components/responses/INFERENCE_ERROR'
      summary: Load a version, and say that it can score.
      tags:
      - inference
      x-role: scorer
      operationId: check_model_ready_by_version
    parameters:
    - in: path
      name: name
      schema:
        type: string
        description: A model's name.
        pattern: ^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$
        examples:
        - loans
      required: true
    - in: path
      name: ref
      schema:
        type: string
        description: A version's number or an alias.
        minLength: 1
        examples:
        - champion
      required: true
  /v2/models/{name}:
    get:
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ModelMetadata'
        '401':
          $ref: '#/components/responses/INFERENCE_ERROR'
        '403':
          $ref: '#/components/responses/INFERENCE_ERROR'
        '404':
          $ref: '#/components/responses/INFERENCE_ERROR'
        '409':
          $ref: '#/components/responses/INFERENCE_ERROR'
        default:
          $ref: '#/components/responses/INFERENCE_ERROR'
      summary: Show a version's input and output tensors.
      tags:
      - inference
      x-role: scorer
      operationId: get_model_metadata
    parameters:
    - in: path
      name: name
      schema:
        type: string
        description: A model's name.
        pattern: ^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$
        examples:
        - loans
      required: true
  /v2/models/{name}/versions/{ref}:
    get:
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ModelMetadata'
        '401':
          $ref: '#/components/responses/INFERENCE_ERROR'
        '403':
          $ref: '#/components/responses/INFERENCE_ERROR'
        '404':
          $ref: '#/components/responses/INFERENCE_ERROR'
        '409':
          $ref: '#/components/responses/INFERENCE_ERROR'
        default:
          $ref: '#/components/responses/INFERENCE_ERROR'
      summary: Show a version's input and output tensors.
      tags:
      - inference
      x-role: scorer
      operationId: get_model_metadata_by_version
    parameters:
    - in: path
      name: name
      schema:
        type: string
        description: A model's name.
        pattern: ^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$
        examples:
        - loans
      required: true
    - in: path
      name: ref
      schema:
        type: string
        description: A version's number or an alias.
        minLength: 1
        examples:
        - champion
      required: true
  /v2/models/{name}/infer:
    post:
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/InferenceAnswer'
        '401':
          $ref: '#/components/responses/INFERENCE_ERROR'
        '403':
          $ref: '#/components/responses/INFERENCE_ERROR'
        '404':
          $ref: '#/components/responses/INFERENCE_ERROR'
        '409':
          $ref: '#/components/responses/INFERENCE_ERROR'
        '413':
          $ref: '#/components/responses/INFERENCE_ERROR'
        '422':
          $ref: '#/components/responses/INFERENCE_ERROR'
        default:
          $ref: '#/components/responses/INFERENCE_ERROR'
      summary: 'Score tensors: one for each column, or one matrix. The answer is logged before it is sent.'
      tags:
      - inference
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/InferenceRequest'
            example:
              inputs:
              - name: income
                datatype: FP64
                shape:
                - 1
                data:
                - 3100
              - name: home
                datatype: BYTES
                shape:
                - 1
                data:
                - own
              - name: debt
                datatype: FP64
                shape:
                - 1
                data:
                - null
      x-role: scorer
      operationId: infer
    parameters:
    - in: path
      name: name
      schema:
        type: string
        description: A model's name.
        pattern: ^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$
        examples:
        - loans
      required: true
  /v2/models/{name}/versions/{ref}/infer:
    post:
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/InferenceAnswer'
        '401':
          $ref: '#/components/responses/INFERENCE_ERROR'
        '403':
          $ref: '#/components/responses/INFERENCE_ERROR'
        '404':
          $ref: '#/components/responses/INFERENCE_ERROR'
        '409':
          $ref: '#/components/responses/INFERENCE_ERROR'
        '413':
          $ref: '#/components/responses/INFERENCE_ERROR'
        '422':
          $ref: '#/components/responses/INFERENCE_ERROR'
        default:
          $ref: '#/components/responses/INFERENCE_ERROR'
      summary: 'Score tensors: one for each column, or one matrix. The answer is logged before it is sent.'
      tags:
      - inference
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/InferenceRequest'
            example:
              inputs:
              - name: income
                datatype: FP64
                shape:
                - 1
                data:
                - 3100
              - name: home
                datatype: BYTES
                shape:
                - 1
                data:
                - own
              - name: debt
                datatype: FP64
                shape:
                - 1
                data:
                - null
      x-role: scorer
      operationId: infer_by_version
    parameters:
    - in: path
      name: name
      schema:
        type: string
        description: A model's name.
        pattern: ^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$
        examples:
        - loans
      required: true
    - in: path
      name: ref
      schema:
        type: string
        description: A version's number or an alias.
        minLength: 1
        examples:
        - champion
      required: true
  /v1/models/{name}/policy:
    get:
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Policy'
        '401':
          $ref: '#/components/responses/UNAUTHORIZED'
        '403':
          $ref: '#/components/responses/FORBIDDEN'
        '404':
          $ref: '#/components/responses/NOT_FOUND'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: Show the policy in force.
      tags:
      - policies
      x-role: modeller
      operationId: get_policy
    parameters:
    - in: path
      name: name
      schema:
        type: string
        description: A model's name.
        pattern: ^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$
        examples:
        - loans
      required: true
    put:
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PolicyReceipt'
        '401':
          $ref: '#/components/responses/UNAUTHORIZED'
        '403':
          $ref: '#/components/responses/FORBIDDEN'
        '404':
          $ref: '#/components/responses/NOT_FOUND'
        '409':
          $ref: '#/components/responses/CONFLICT'
        '413':
          $ref: '#/components/responses/TOO_LARGE'
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_CONTENT'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/PolicyRequest'
            example:
              approve_at: 600
              decline_below: 560
              reasons:
                income:
                  code: R01
                  text: Income too low for the amount
      summary: Put a policy in force, at once on every worker.
      description: It replaces the whole former one, so `{}` lifts the cut-offs. 409 if the champion has no positive
        class.
      tags:
      - policies
      x-role: admin
      operationId: put_policy
  /v1/models/{name}/policies:
    get:
      parameters:
      - in: query
        name: limit
        schema:
          type: integer
          default: 100
          minimum: 1
          maximum: 1000
        required: false
      - in: query
        name: offset
        schema:
          type: integer
          default: 0
          minimum: 0
          maximum: 2147483647
        required: false
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PolicyList'
        '401':
          $ref: '#/components/responses/UNAUTHORIZED'
        '403':
          $ref: '#/components/responses/FORBIDDEN'
        '404':
          $ref: '#/components/responses/NOT_FOUND'
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_CONTENT'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: List every policy that the model has had, newest first.
      tags:
      - policies
      x-role: modeller
      operationId: list_policies
    parameters:
    - in: path
      name: name
      schema:
        type: string
        description: A model's name.
        pattern: ^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$
        examples:
        - loans
      required: true
  /v1/decisions:
    get:
      parameters:
      - in: query
        name: limit
        schema:
          type: integer
          default: 100
          minimum: 1
          maximum: 1000
        required: false
      - in: query
        name: offset
        schema:
          type: integer
          default: 0
          minimum: 0
          maximum: 2147483647
        required: false
      - in: query
        name: model
        schema:
          type: string
          minLength: 1
          maxLength: 100
          pattern: ^[^\u0000]*$
        required: false
      - in: query
        name: id
        description: A value of the model's id column.
        schema:
          type: string
        required: false
      - in: query
        name: since
        description: From this time on; UTC by default.
        schema:
          type: string
          format: date-time
        required: false
      - in: query
        name: until
        description: Before this time.
        schema:
          type: string
          format: date-time
        required: false
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/DecisionList'
        '401':
          $ref: '#/components/responses/UNAUTHORIZED'
        '403':
          $ref: '#/components/responses/FORBIDDEN'
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_CONTENT'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: Search the log, newest first.
      description: |-
        With `id`, each item holds that applicant's rows only. Without it, a request of several rows is listed
        without them.
      tags:
      - decisions
      x-role: admin
      operationId: list_decisions
    delete:
      parameters:
      - in: query
        name: model
        schema:
          type: string
          minLength: 1
          maxLength: 100
          pattern: ^[^\u0000]*$
        required: true
      - in: query
        name: id
        description: A value of the model's id column.
        schema:
          type: string
          minLength: 1
        required: true
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Erased'
        '401':
          $ref: '#/components/responses/UNAUTHORIZED'
        '403':
          $ref: '#/components/responses/FORBIDDEN'
        '404':
          $ref: '#/components/responses/NOT_FOUND'
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_CONTENT'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: Erase one applicant's logged rows, outcomes and lines in scoring results, for good.
      description: The other rows of a batch stay. The model gets an event, which does not hold the id.
      tags:
      - decisions
      x-role: admin
      operationId: erase_applicant
  /v1/decisions/{request_id}:
    get:
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Decision'
        '401':
          $ref: '#/components/responses/UNAUTHORIZED'
        '403':
          $ref: '#/components/responses/FORBIDDEN'
        '404':
          $ref: '#/components/responses/NOT_FOUND'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: Show a logged request with its answer.
      tags:
      - decisions
      x-role: admin
      operationId: get_decision
    parameters:
    - in: path
      name: request_id
      required: true
      schema:
        type: string
        minLength: 1
  /v1/decisions/{request_id}/replay:
    post:
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Replay'
        '401':
          $ref: '#/components/responses/UNAUTHORIZED'
        '403':
          $ref: '#/components/responses/FORBIDDEN'
        '404':
          $ref: '#/components/responses/NOT_FOUND'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: Score a logged request again, with the version and the policy of that day.
      tags:
      - decisions
      x-role: admin
      operationId: replay_decision
    parameters:
    - in: path
      name: request_id
      required: true
      schema:
        type: string
        minLength: 1
  /v1/models/{name}/outcomes:
    post:
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/OutcomeReceipt'
        '401':
          $ref: '#/components/responses/UNAUTHORIZED'
        '403':
          $ref: '#/components/responses/FORBIDDEN'
        '404':
          $ref: '#/components/responses/NOT_FOUND'
        '409':
          $ref: '#/components/responses/CONFLICT'
        '413':
          $ref: '#/components/responses/TOO_LARGE'
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_CONTENT'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: Report how logged applicants turned out.
      description: |-
        Send JSON records or a file, with the model's id column and target, or with `id` and `outcome`. It is safe
        to send an outcome again, and a different one replaces it.
      tags:
      - monitoring
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Outcomes'
            example:
              records:
              - id: A-17
                outcome: 1
          text/csv:
            schema:
              type: string
            example: |
              application,default
              A-17,1
          application/vnd.apache.parquet:
            schema:
              type: string
              format: binary
          application/vnd.openxmlformats-officedocument.spreadsheetml.sheet:
            schema:
              type: string
              format: binary
      x-role: scorer
      operationId: report_outcomes
    parameters:
    - in: path
      name: name
      schema:
        type: string
        description: A model's name.
        pattern: ^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$
        examples:
        - loans
      required: true
  /v1/models/{name}/monitoring:
    get:
      parameters:
      - in: query
        name: version
        description: A version's number or an alias.
        schema:
          type: string
          default: champion
        required: false
      - in: query
        name: period
        schema:
          type: string
          default: week
          enum:
          - day
          - week
          - month
        required: false
      - in: query
        name: since
        description: From this day on, in UTC.
        schema:
          type: string
          format: date
        required: false
      - in: query
        name: until
        description: Before this day.
        schema:
          type: string
          format: date
        required: false
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Monitoring'
        '401':
          $ref: '#/components/responses/UNAUTHORIZED'
        '403':
          $ref: '#/components/responses/FORBIDDEN'
        '404':
          $ref: '#/components/responses/NOT_FOUND'
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_CONTENT'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: Show a version's drift and live performance, in all and by period.
      description: Every decision answered before this request is counted. An outcome counts in the period of its
        decision.
      tags:
      - monitoring
      x-role: modeller
      operationId: get_monitoring
    parameters:
    - in: path
      name: name
      schema:
        type: string
        description: A model's name.
        pattern: ^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$
        examples:
        - loans
      required: true
  /v1/models:
    get:
      parameters:
      - in: query
        name: limit
        schema:
          type: integer
          default: 100
          minimum: 1
          maximum: 1000
        required: false
      - in: query
        name: offset
        schema:
          type: integer
          default: 0
          minimum: 0
          maximum: 2147483647
        required: false
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ModelList'
        '401':
          $ref: '#/components/responses/UNAUTHORIZED'
        '403':
          $ref: '#/components/responses/FORBIDDEN'
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_CONTENT'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: List the models, by name.
      tags:
      - models
      x-role: modeller
      operationId: list_models
  /v1/models/{name}:
    get:
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Model'
        '401':
          $ref: '#/components/responses/UNAUTHORIZED'
        '403':
          $ref: '#/components/responses/FORBIDDEN'
        '404':
          $ref: '#/components/responses/NOT_FOUND'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: Show a model and its aliases.
      tags:
      - models
      x-role: modeller
      operationId: get_model
    parameters:
    - in: path
      name: name
      schema:
        type: string
        description: A model's name.
        pattern: ^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$
        examples:
        - loans
      required: true
    put:
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Model'
        '401':
          $ref: '#/components/responses/UNAUTHORIZED'
        '403':
          $ref: '#/components/responses/FORBIDDEN'
        '404':
          $ref: '#/components/responses/NOT_FOUND'
        '409':
          $ref: '#/components/responses/CONFLICT'
        '413':
          $ref: '#/components/responses/TOO_LARGE'
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_CONTENT'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ModelRequest'
            example:
              description: Personal loans
              requires_approval: true
      summary: Set up a model, before or after its first training.
      description: A field that is left out keeps its value. Approval cannot be required while the champion lacks
        it.
      tags:
      - models
      x-role: admin
      operationId: put_model
    patch:
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Model'
        '401':
          $ref: '#/components/responses/UNAUTHORIZED'
        '403':
          $ref: '#/components/responses/FORBIDDEN'
        '404':
          $ref: '#/components/responses/NOT_FOUND'
        '413':
          $ref: '#/components/responses/TOO_LARGE'
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_CONTENT'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ModelEdit'
            example:
              description: Unsecured personal loans
      summary: Edit a model's description.
      tags:
      - models
      x-role: modeller
      operationId: edit_model
  /v1/models/{name}/events:
    get:
      parameters:
      - in: query
        name: limit
        schema:
          type: integer
          default: 100
          minimum: 1
          maximum: 1000
        required: false
      - in: query
        name: offset
        schema:
          type: integer
          default: 0
          minimum: 0
          maximum: 2147483647
        required: false
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/EventList'
        '401':
          $ref: '#/components/responses/UNAUTHORIZED'
        '403':
          $ref: '#/components/responses/FORBIDDEN'
        '404':
          $ref: '#/components/responses/NOT_FOUND'
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_CONTENT'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: List every change to a model, newest first.
      tags:
      - models
      x-role: modeller
      operationId: list_events
    parameters:
    - in: path
      name: name
      schema:
        type: string
        description: A model's name.
        pattern: ^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$
        examples:
        - loans
      required: true
  /v1/models/{name}/aliases/{alias}:
    put:
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Alias'
              example:
                model: loans
                alias: champion
                version: 3
        '401':
          $ref: '#/components/responses/UNAUTHORIZED'
        '403':
          $ref: '#/components/responses/FORBIDDEN'
        '404':
          $ref: '#/components/responses/NOT_FOUND'
        '409':
          $ref: '#/components/responses/CONFLICT'
        '413':
          $ref: '#/components/responses/TOO_LARGE'
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_CONTENT'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/AliasRequest'
            example:
              version: 3
      summary: Point an alias at a version.
      description: |-
        Once this has answered, no worker scores with the alias's former version. If the model requires
        approval, `champion` takes only an approved version.
      tags:
      - models
      x-role: admin
      operationId: set_alias
    parameters:
    - in: path
      name: name
      schema:
        type: string
        description: A model's name.
        pattern: ^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$
        examples:
        - loans
      required: true
    - in: path
      name: alias
      schema:
        type: string
        pattern: ^[A-Za-z][A-Za-z0-9._-]{0,99}$
        examples:
        - champion
      required: true
    delete:
      responses:
        '204':
          description: No Content
        '401':
          $ref: '#/components/responses/UNAUTHORIZED'
        '403':
          $ref: '#/components/responses/FORBIDDEN'
        '404':
          $ref: '#/components/responses/NOT_FOUND'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: Delete an alias.
      tags:
      - models
      x-role: admin
      operationId: delete_alias
  /v1/models/{name}/versions:
    get:
      parameters:
      - in: query
        name: limit
        schema:
          type: integer
          default: 100
          minimum: 1
          maximum: 1000
        required: false
      - in: query
        name: offset
        schema:
          type: integer
          default: 0
          minimum: 0
          maximum: 2147483647
        required: false
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ListedVersionList'
        '401':
          $ref: '#/components/responses/UNAUTHORIZED'
        '403':
          $ref: '#/components/responses/FORBIDDEN'
        '404':
          $ref: '#/components/responses/NOT_FOUND'
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_CONTENT'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: List a model's versions, newest first.
      description: Each has its report's single figures only. The version's own route has the rest.
      tags:
      - versions
      x-role: modeller
      operationId: list_versions
    parameters:
    - in: path
      name: name
      schema:
        type: string
        description: A model's name.
        pattern: ^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$
        examples:
        - loans
      required: true
  /v1/models/{name}/versions/{ref}:
    get:
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Version'
        '401':
          $ref: '#/components/responses/UNAUTHORIZED'
        '403':
          $ref: '#/components/responses/FORBIDDEN'
        '404':
          $ref: '#/components/responses/NOT_FOUND'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: Show a version, by number or alias.
      description: A scorer's key gets only the classes, and the names and types of the input columns.
      tags:
      - versions
      x-role: scorer
      operationId: get_version
    parameters:
    - in: path
      name: name
      schema:
        type: string
        description: A model's name.
        pattern: ^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$
        examples:
        - loans
      required: true
    - in: path
      name: ref
      schema:
        type: string
        description: A version's number or an alias.
        minLength: 1
        examples:
        - champion
      required: true
    patch:
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Version'
        '401':
          $ref: '#/components/responses/UNAUTHORIZED'
        '403':
          $ref: '#/components/responses/FORBIDDEN'
        '404':
          $ref: '#/components/responses/NOT_FOUND'
        '413':
          $ref: '#/components/responses/TOO_LARGE'
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_CONTENT'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/VersionEdit'
            example:
              description: Refitted on 2026
              tags:
                region: north
      summary: Edit a version's description and tags.
      tags:
      - versions
      x-role: modeller
      operationId: edit_version
  /v1/models/{name}/versions/{ref}/structure:
    get:
      parameters:
      - in: query
        name: limit
        schema:
          type: integer
          default: 100
          minimum: 1
          maximum: 1000
        required: false
      - in: query
        name: offset
        schema:
          type: integer
          default: 0
          minimum: 0
          maximum: 2147483647
        required: false
      - in: query
        name: row
        description: One training row, from 1.
        schema:
          type: integer
          minimum: 1
          maximum: 2147483647
        required: false
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                type: object
                description: The method's own arrays, paged, beside their total length.
                properties:
                  total:
                    type: integer
                required:
                - total
                additionalProperties: true
              example:
                total: 2
                pillars:
                - row: 3
                  cluster: 1
                  class: 0
                  members: 2
                  new_class: false
                  values:
                    income: 2800
                    home: own
                - row: 4
                  cluster: 2
                  class: 1
                  members: 2
                  new_class: false
                  values:
                    income: 950
                    home: rent
        '401':
          $ref: '#/components/responses/UNAUTHORIZED'
        '403':
          $ref: '#/components/responses/FORBIDDEN'
        '404':
          $ref: '#/components/responses/NOT_FOUND'
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_CONTENT'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: Show what the method learned, in the table's own column names and units.
      tags:
      - versions
      x-role: modeller
      operationId: get_structure
    parameters:
    - in: path
      name: name
      schema:
        type: string
        description: A model's name.
        pattern: ^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$
        examples:
        - loans
      required: true
    - in: path
      name: ref
      schema:
        type: string
        description: A version's number or an alias.
        minLength: 1
        examples:
        - champion
      required: true
  /v1/models/{name}/versions/{ref}/approve:
    post:
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Version'
        '401':
          $ref: '#/components/responses/UNAUTHORIZED'
        '403':
          $ref: '#/components/responses/FORBIDDEN'
        '404':
          $ref: '#/components/responses/NOT_FOUND'
        '409':
          $ref: '#/components/responses/CONFLICT'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: Sign a version off.
      description: The key that trained or imported it gets 403. Approval moves no alias.
      tags:
      - versions
      x-role: admin
      operationId: approve_version
    parameters:
    - in: path
      name: name
      schema:
        type: string
        description: A model's name.
        pattern: ^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$
        examples:
        - loans
      required: true
    - in: path
      name: ref
      schema:
        type: string
        description: A version's number or an alias.
        minLength: 1
        examples:
        - champion
      required: true
  /v1/models/{name}/versions/{ref}/archive:
    post:
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Version'
        '401':
          $ref: '#/components/responses/UNAUTHORIZED'
        '403':
          $ref: '#/components/responses/FORBIDDEN'
        '404':
          $ref: '#/components/responses/NOT_FOUND'
        '409':
          $ref: '#/components/responses/CONFLICT'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: End a version's predictions.
      description: It can still be read and exported. Refused while an alias points at it.
      tags:
      - versions
      x-role: admin
      operationId: archive_version
    parameters:
    - in: path
      name: name
      schema:
        type: string
        description: A model's name.
        pattern: ^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$
        examples:
        - loans
      required: true
    - in: path
      name: ref
      schema:
        type: string
        description: A version's number or an alias.
        minLength: 1
        examples:
        - champion
      required: true
  /v1/models/{name}/versions/{ref}/export:
    get:
      responses:
        '200':
          description: OK
          content:
            application/octet-stream:
              schema:
                type: string
                format: binary
        '401':
          $ref: '#/components/responses/UNAUTHORIZED'
        '403':
          $ref: '#/components/responses/FORBIDDEN'
        '404':
          $ref: '#/components/responses/NOT_FOUND'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: Download a version as one file that scores identically elsewhere.
      tags:
      - versions
      x-role: modeller
      operationId: export_version
    parameters:
    - in: path
      name: name
      schema:
        type: string
        description: A model's name.
        pattern: ^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$
        examples:
        - loans
      required: true
    - in: path
      name: ref
      schema:
        type: string
        description: A version's number or an alias.
        minLength: 1
        examples:
        - champion
      required: true
  /v1/models/{name}/import:
    post:
      responses:
        '201':
          description: Created
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Version'
        '401':
          $ref: '#/components/responses/UNAUTHORIZED'
        '403':
          $ref: '#/components/responses/FORBIDDEN'
        '404':
          $ref: '#/components/responses/NOT_FOUND'
        '413':
          $ref: '#/components/responses/TOO_LARGE'
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_CONTENT'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: Store an exported file as the model's next version.
      tags:
      - versions
      requestBody:
        required: true
        content:
          application/octet-stream:
            schema:
              type: string
              format: binary
      x-role: admin
      operationId: import_version
    parameters:
    - in: path
      name: name
      schema:
        type: string
        description: A model's name.
        pattern: ^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$
        examples:
        - loans
      required: true
  /v1/models/{name}/versions/{ref}/evaluate:
    post:
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Evaluation'
        '401':
          $ref: '#/components/responses/UNAUTHORIZED'
        '403':
          $ref: '#/components/responses/FORBIDDEN'
        '404':
          $ref: '#/components/responses/NOT_FOUND'
        '413':
          $ref: '#/components/responses/TOO_LARGE'
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_CONTENT'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/EvaluateRequest'
            example:
              dataset: 6f1c0e0a8d6b4c0f9a3e5b7d2c4f6a81
      summary: Make the validation report on another data set.
      tags:
      - evaluation
      x-role: modeller
      operationId: evaluate_version
    parameters:
    - in: path
      name: name
      schema:
        type: string
        description: A model's name.
        pattern: ^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$
        examples:
        - loans
      required: true
    - in: path
      name: ref
      schema:
        type: string
        description: A version's number or an alias.
        minLength: 1
        examples:
        - champion
      required: true
  /v1/models/{name}/compare:
    get:
      parameters:
      - in: query
        name: champion
        description: A number or an alias.
        schema:
          type: string
          default: champion
        required: false
      - in: query
        name: challenger
        description: A number or an alias.
        schema:
          type: string
          default: challenger
        required: false
      - in: query
        name: dataset
        description: The rows to compare on. Without it, logged traffic.
        schema:
          type: string
          minLength: 1
          maxLength: 100
          pattern: ^[^\u0000]*$
        required: false
      - in: query
        name: since
        description: Traffic from this time on.
        schema:
          type: string
          format: date-time
        required: false
      - in: query
        name: until
        description: Traffic before this time.
        schema:
          type: string
          format: date-time
        required: false
      - in: query
        name: limit
        description: How many of the latest logged rows to read; 10,000 by default.
        schema:
          type: integer
          minimum: 1
          maximum: 100000
        required: false
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Comparison'
        '401':
          $ref: '#/components/responses/UNAUTHORIZED'
        '403':
          $ref: '#/components/responses/FORBIDDEN'
        '404':
          $ref: '#/components/responses/NOT_FOUND'
        '409':
          $ref: '#/components/responses/CONFLICT'
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_CONTENT'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: Set two versions side by side, with the swap set.
      description: Both score the same rows, of a data set or of logged traffic, under the policy in force.
      tags:
      - evaluation
      x-role: modeller
      operationId: compare_versions
    parameters:
    - in: path
      name: name
      schema:
        type: string
        description: A model's name.
        pattern: ^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$
        examples:
        - loans
      required: true
  /v1/keys:
    post:
      responses:
        '201':
          description: Created
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/NewKey'
        '401':
          $ref: '#/components/responses/UNAUTHORIZED'
        '403':
          $ref: '#/components/responses/FORBIDDEN'
        '413':
          $ref: '#/components/responses/TOO_LARGE'
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_CONTENT'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/KeyRequest'
            example:
              name: loan-origination
              role: scorer
      summary: Create a key.
      tags:
      - keys
      x-role: admin
      operationId: create_key
    get:
      parameters:
      - in: query
        name: limit
        schema:
          type: integer
          default: 100
          minimum: 1
          maximum: 1000
        required: false
      - in: query
        name: offset
        schema:
          type: integer
          default: 0
          minimum: 0
          maximum: 2147483647
        required: false
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/KeyList'
        '401':
          $ref: '#/components/responses/UNAUTHORIZED'
        '403':
          $ref: '#/components/responses/FORBIDDEN'
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_CONTENT'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: List the keys that are not revoked.
      tags:
      - keys
      x-role: admin
      operationId: list_keys
  /v1/keys/{id}:
    delete:
      responses:
        '204':
          description: No Content
        '401':
          $ref: '#/components/responses/UNAUTHORIZED'
        '403':
          $ref: '#/components/responses/FORBIDDEN'
        '404':
          $ref: '#/components/responses/NOT_FOUND'
        '409':
          $ref: '#/components/responses/CONFLICT'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: Revoke a key, at once on every worker.
      description: The last admin key cannot be revoked.
      tags:
      - keys
      x-role: admin
      operationId: revoke_key
    parameters:
    - in: path
      name: id
      required: true
      schema:
        type: string
        minLength: 1
  /health/live:
    get:
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Health'
              example:
                status: live
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: Say that the process answers.
      tags:
      - operations
      security: []
      operationId: check_live
  /health/ready:
    get:
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Health'
              example:
                status: ready
        '503':
          $ref: '#/components/responses/SERVICE_UNAVAILABLE'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: Say that the database is migrated and the scoring kernels are loaded.
      tags:
      - operations
      security: []
      operationId: check_ready
  /metrics:
    get:
      responses:
        '200':
          description: OK
          content:
            text/plain:
              schema:
                type: string
        '401':
          $ref: '#/components/responses/UNAUTHORIZED'
        '403':
          $ref: '#/components/responses/FORBIDDEN'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: Report Prometheus metrics, summed over this server's workers.
      tags:
      - operations
      x-role: scorer
      operationId: get_metrics
tags:
- name: datasets
  description: Tables to train on.
- name: training
  description: New versions.
- name: jobs
  description: Work in the background.
- name: predictions
  description: Scoring.
- name: batches
  description: Scoring a whole data set.
- name: inference
  description: The Open Inference Protocol, version 2.
- name: policies
  description: From points to decisions and reasons.
- name: decisions
  description: The decision log.
- name: monitoring
  description: Drift and live performance.
- name: models
  description: Names in the registry.
- name: versions
  description: Fitted models.
- name: evaluation
  description: Versions on other rows.
- name: keys
  description: API keys and their roles.
- name: operations
  description: Health and metrics.
openapi: 3.1.0
components:
  schemas:
    Fault:
      type: object
      properties:
        row:
          type:
          - integer
          - 'null'
          description: Counted from 1, without the header.
        field:
          type:
          - string
          - 'null'
        message:
          type: string
      required:
      - message
      additionalProperties: false
    Problem:
      type: object
      properties:
        type:
          type: string
        title:
          type: string
        status:
          type: integer
        detail:
          type: string
        request_id:
          type: string
          description: Finds this request in the server's log.
        errors:
          type: array
          description: With status 422.
          items:
            $ref: '#/components/schemas/Fault'
      required:
      - detail
      - status
      - title
      - type
      additionalProperties: false
    InferenceError:
      type: object
      properties:
        error:
          type: string
      required:
      - error
      additionalProperties: false
    PaginationMetadata:
      type: object
      properties:
        total:
          type: integer
          description: Total number of items.
        total_pages:
          type: integer
          description: Total number of pages.
        first_page:
          type: integer
          description: First available page number.
        last_page:
          type: integer
          description: Last available page number.
        page:
          type: integer
          description: Current page number.
        previous_page:
          type: integer
          description: Previous page number.
        next_page:
          type: integer
          description: Next page number.
      additionalProperties: false
    DatasetColumn:
      type: object
      properties:
        name:
          type: string
        type:
          type: string
          enum:
          - number
          - category
          - date
        missing:
          type: integer
        distinct:
          type: integer
        errors:
          type: array
          description: The first cells that spoil a column of numbers.
          items:
            $ref: '#/components/schemas/Fault'
      required:
      - distinct
      - missing
      - name
      - type
      additionalProperties: false
    Dataset:
      type: object
      properties:
        id:
          type: string
        rows:
          type: integer
        sha256:
          type: string
          description: Of the file as it was sent.
        columns:
          type: array
          items:
            $ref: '#/components/schemas/DatasetColumn'
        warnings:
          type: array
          items:
            type: string
        author:
          type: string
        created_at:
          type: string
          format: date-time
      required:
      - author
      - columns
      - created_at
      - id
      - rows
      - sha256
      - warnings
      additionalProperties: false
    DatasetList:
      type: object
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/Dataset'
        total:
          type: integer
          description: The length of the whole list.
      required:
      - items
      - total
      additionalProperties: false
    PillarsParams:
      type: object
      properties:
        variant:
          type: string
          default: robust
          enum:
          - robust
          - published
          description: '`published` follows the paper; `robust` is our extension, made to rank well.'
        scale:
          type:
          - string
          - 'null'
          default: null
          enum:
          - raw
          - range
          - standard
          - rank
          - evidence
          - blend
          - null
          description: How columns become coordinates. By default `robust` chooses, and `published` takes `range`.
        distance:
          type:
          - string
          - 'null'
          default: null
          enum:
          - city_block
          - euclidean
          - null
          description: How the coordinates' gaps add up. By default `city_block`, unless `robust` chooses otherwise.
        stop:
          type:
          - string
          - 'null'
          default: null
          enum:
          - compactness
          - accuracy
          - max_pillars
          - null
          description: When growth ends. By default `robust` chooses a size on held-out rows if it can; otherwise
            `accuracy` when every row is labelled, else `compactness`.
        accuracy:
          type: number
          default: 0.95
          minimum: 0.0
          maximum: 1.0
          description: The share of labelled rows that the `accuracy` rule must recognise.
        max_pillars:
          type: integer
          default: 2048
          minimum: 1
          maximum: 2048
          description: The most pillars, under any rule.
        clusters:
          type:
          - integer
          - 'null'
          default: null
          minimum: 1
          maximum: 2048
          description: An exact number of pillars, in place of a stopping rule.
        rival_distance:
          type:
          - number
          - 'null'
          default: null
          minimum: 1.0e-300
          maximum: 1.0e+300
          description: r*, the distance to the virtual rival in the scale's units, used when some rows are unlabelled.
            By default the lower quartile of the distances between rows.
        candidates:
          type:
          - integer
          - 'null'
          default: null
          minimum: 1
          maximum: 100000
          description: How many rows are tried as pillars. By default all of up to 4,096 rows, and at least 2,048
            of more.
        rule:
          type:
          - string
          - 'null'
          default: null
          enum:
          - nearest
          - votes
          - null
          description: How `robust` scores when it has enough labels to hold some out. By default it chooses.
      additionalProperties: false
    PillarsRequest:
      type: object
      properties:
        dataset:
          type: string
          minLength: 1
          maxLength: 100
          pattern: ^[^\u0000]*$
          description: The id of an uploaded table.
        target:
          type:
          - string
          - 'null'
          description: The column to predict. Without it, `pillars` clusters the rows.
        positive_class:
          description: The adverse class. By default the champion's, or else 1 or true where that is plain.
          type:
          - string
          - number
          - boolean
          - 'null'
        features:
          type:
          - array
          - 'null'
          description: Exactly the columns to learn from, overriding every guess.
          items:
            type: string
        ignore:
          type: array
          description: Columns to leave out.
          items:
            type: string
        categorical:
          type: array
          description: Columns whose numbers are codes.
          items:
            type: string
        special_values:
          type: object
          description: By column, the numbers that are codes and not amounts, such as -9 for no record.
          additionalProperties:
            type: array
            items:
              type: number
        id_column:
          type:
          - string
          - 'null'
          description: Echoed with each prediction, and never a feature.
        weight_column:
          type:
          - string
          - 'null'
          description: 'Each row''s weight: 2 counts a row twice.'
        time_column:
          type:
          - string
          - 'null'
          description: The metrics then come from the latest period.
        protected:
          type: array
          description: Columns that must never be features, such as sex.
          items:
            type: string
        seed:
          type: integer
          default: 0
          minimum: 0
          maximum: 2147483647
        params:
          $ref: '#/components/schemas/PillarsParams'
      required:
      - dataset
      additionalProperties: false
    Job:
      type: object
      properties:
        id:
          type: string
        kind:
          type: string
        model:
          type: string
        status:
          type: string
          enum:
          - queued
          - running
          - succeeded
          - failed
          - cancelled
        progress:
          type: number
          minimum: 0.0
          maximum: 1.0
        stage:
          type:
          - string
          - 'null'
          description: What a running job is doing.
        version:
          type:
          - integer
          - 'null'
          description: The version that the job made, or scores with.
        error:
          type:
          - string
          - 'null'
          description: Why the job failed.
        attempt:
          type: integer
          description: How often the job has been started.
        author:
          type: string
        created_at:
          type: string
          format: date-time
        started_at:
          type:
          - string
          - 'null'
          format: date-time
        finished_at:
          type:
          - string
          - 'null'
          format: date-time
      required:
      - attempt
      - author
      - created_at
      - id
      - kind
      - model
      - progress
      - status
      additionalProperties: false
    FuzzyTreeParams:
      type: object
      properties:
        variant:
          type: string
          default: robust
          enum:
          - robust
          - published
          description: '`published` follows the paper; `robust` is our extension, made to rank well.'
        scale:
          type:
          - string
          - 'null'
          default: null
          enum:
          - raw
          - range
          - standard
          - rank
          - evidence
          - blend
          - null
          description: How columns become coordinates. By default `robust` chooses, and `published` takes `range`.
        max_leaves:
          type: integer
          default: 512
          minimum: 1
          maximum: 4096
          description: '`robust`: the most leaves of a tree. It chooses a size up to this.'
        pruning:
          type:
          - number
          - 'null'
          default: null
          minimum: 1.0e-09
          maximum: 1.0
          description: The significance level at which a branch is kept; 1 keeps all. By default `robust` chooses,
            and `published` does not prune.
        softness:
          type:
          - number
          - 'null'
          default: null
          minimum: 0.001
          maximum: 1.0
          description: '`robust`: the width of the band in which a row takes both sides of a plane, in standard
            deviations. By default 0.25 on a scale with evidence, else 0.15.'
        significance:
          type: number
          default: 0.05
          minimum: 1.0e-09
          maximum: 0.999
          description: '`published`: the level of the chi-square gate.'
        start:
          type: string
          default: largest
          enum:
          - largest
          - violated
          - table_order
          description: '`published`: the row on which stage 1 pivots each coefficient out: the one with the largest
            entry, the first violated one, or simply the first, so that the table''s top rows are the start.'
        pivot:
          type: string
          default: worst
          enum:
          - worst
          - least_index
          description: '`published`: stage 2 takes the worst residual and its largest entry, or the first of each.'
        margins:
          type: string
          default: symmetric
          enum:
          - symmetric
          - paper
          description: '`published`: the classes ask for f >= 1/2 and f <= -1/2, or for f >= 0 and f <= -1.'
        max_steps:
          type: integer
          default: 2000
          minimum: 1
          maximum: 20000
          description: '`published`: the most pivots and swaps at one node.'
        max_depth:
          type: integer
          default: 30
          minimum: 1
          maximum: 100
          description: '`published`: the most discriminants on one path.'
        min_leaf:
          type: number
          default: 0.0
          minimum: 0.0
          maximum: 1.0e+18
          description: '`published`: the least weight of rows on each side of a discriminant.'
      additionalProperties: false
    FuzzyTreeRequest:
      type: object
      properties:
        dataset:
          type: string
          minLength: 1
          maxLength: 100
          pattern: ^[^\u0000]*$
          description: The id of an uploaded table.
        target:
          type:
          - string
          - 'null'
          description: The column to predict. Without it, `pillars` clusters the rows.
        positive_class:
          description: The adverse class. By default the champion's, or else 1 or true where that is plain.
          type:
          - string
          - number
          - boolean
          - 'null'
        features:
          type:
          - array
          - 'null'
          description: Exactly the columns to learn from, overriding every guess.
          items:
            type: string
        ignore:
          type: array
          description: Columns to leave out.
          items:
            type: string
        categorical:
          type: array
          description: Columns whose numbers are codes.
          items:
            type: string
        special_values:
          type: object
          description: By column, the numbers that are codes and not amounts, such as -9 for no record.
          additionalProperties:
            type: array
            items:
              type: number
        id_column:
          type:
          - string
          - 'null'
          description: Echoed with each prediction, and never a feature.
        weight_column:
          type:
          - string
          - 'null'
          description: 'Each row''s weight: 2 counts a row twice.'
        time_column:
          type:
          - string
          - 'null'
          description: The metrics then come from the latest period.
        protected:
          type: array
          description: Columns that must never be features, such as sex.
          items:
            type: string
        seed:
          type: integer
          default: 0
          minimum: 0
          maximum: 2147483647
        params:
          $ref: '#/components/schemas/FuzzyTreeParams'
        membership_column:
          type:
          - string
          - 'null'
          description: How surely each row is of its own class, from 0 to 1.
      required:
      - dataset
      additionalProperties: false
    OwnSpaceParams:
      type: object
      properties:
        variant:
          type: string
          default: robust
          enum:
          - robust
          - published
          description: '`published` follows the paper; `robust` is our extension, made to rank well.'
        scale:
          type:
          - string
          - 'null'
          default: null
          enum:
          - raw
          - range
          - standard
          - rank
          - evidence
          - blend
          - null
          description: How columns become coordinates. By default `robust` chooses, and `published` takes `range`.
        criterion:
          type:
          - string
          - 'null'
          default: null
          enum:
          - compactness
          - stability
          - null
          description: What an object's features are chosen for. By default `compactness` under `published`, and
            `stability` under `robust`.
        max_centres:
          type: integer
          default: 1024
          minimum: 2
          maximum: 4096
          description: The most balls that `robust` searches for; it chooses how many.
      additionalProperties: false
    OwnSpaceRequest:
      type: object
      properties:
        dataset:
          type: string
          minLength: 1
          maxLength: 100
          pattern: ^[^\u0000]*$
          description: The id of an uploaded table.
        target:
          type:
          - string
          - 'null'
          description: The column to predict. Without it, `pillars` clusters the rows.
        positive_class:
          description: The adverse class. By default the champion's, or else 1 or true where that is plain.
          type:
          - string
          - number
          - boolean
          - 'null'
        features:
          type:
          - array
          - 'null'
          description: Exactly the columns to learn from, overriding every guess.
          items:
            type: string
        ignore:
          type: array
          description: Columns to leave out.
          items:
            type: string
        categorical:
          type: array
          description: Columns whose numbers are codes.
          items:
            type: string
        special_values:
          type: object
          description: By column, the numbers that are codes and not amounts, such as -9 for no record.
          additionalProperties:
            type: array
            items:
              type: number
        id_column:
          type:
          - string
          - 'null'
          description: Echoed with each prediction, and never a feature.
        weight_column:
          type:
          - string
          - 'null'
          description: 'Each row''s weight: 2 counts a row twice.'
        time_column:
          type:
          - string
          - 'null'
          description: The metrics then come from the latest period.
        protected:
          type: array
          description: Columns that must never be features, such as sex.
          items:
            type: string
        seed:
          type: integer
          default: 0
          minimum: 0
          maximum: 2147483647
        params:
          $ref: '#/components/schemas/OwnSpaceParams'
      required:
      - dataset
      additionalProperties: false
    HyperplanesParams:
      type: object
      properties:
        variant:
          type: string
          default: robust
          enum:
          - robust
          - published
          description: '`published` follows the paper; `robust` is our extension, made to rank well.'
        scale:
          type:
          - string
          - 'null'
          default: null
          enum:
          - raw
          - range
          - standard
          - rank
          - evidence
          - blend
          - null
          description: How columns become coordinates. By default `robust` chooses, and `published` takes `range`.
        max_leaves:
          type: integer
          default: 512
          minimum: 1
          maximum: 4096
          description: '`robust`: the most leaves of a tree. It chooses a size up to this.'
        pruning:
          type:
          - number
          - 'null'
          default: null
          minimum: 1.0e-09
          maximum: 1.0
          description: The significance level at which a branch is kept; 1 keeps all. By default `robust` chooses,
            and `published` does not prune.
        softness:
          type:
          - number
          - 'null'
          default: null
          minimum: 0.001
          maximum: 1.0
          description: '`robust`: the width of the band in which a row takes both sides of a plane, in standard
            deviations. By default 0.25 on a scale with evidence, else 0.15.'
        nested:
          type: number
          default: 0.2
          minimum: 0.0
          maximum: 1.0
          description: '`published`: the lambda up to which two sets count as nested, and one is split.'
        route_both:
          type: boolean
          default: false
          description: '`published`: a split divides both classes, instead of giving each child all of the other.'
        min_weight:
          type: number
          default: 0.0
          minimum: 0.0
          maximum: 1.0e+18
          description: '`published`: a pair of sets that weighs less becomes a leaf.'
        max_nodes:
          type: integer
          default: 100000
          minimum: 1
          maximum: 100000
          description: '`published`: the most nodes, over all trees.'
      additionalProperties: false
    HyperplanesRequest:
      type: object
      properties:
        dataset:
          type: string
          minLength: 1
          maxLength: 100
          pattern: ^[^\u0000]*$
          description: The id of an uploaded table.
        target:
          type:
          - string
          - 'null'
          description: The column to predict. Without it, `pillars` clusters the rows.
        positive_class:
          description: The adverse class. By default the champion's, or else 1 or true where that is plain.
          type:
          - string
          - number
          - boolean
          - 'null'
        features:
          type:
          - array
          - 'null'
          description: Exactly the columns to learn from, overriding every guess.
          items:
            type: string
        ignore:
          type: array
          description: Columns to leave out.
          items:
            type: string
        categorical:
          type: array
          description: Columns whose numbers are codes.
          items:
            type: string
        special_values:
          type: object
          description: By column, the numbers that are codes and not amounts, such as -9 for no record.
          additionalProperties:
            type: array
            items:
              type: number
        id_column:
          type:
          - string
          - 'null'
          description: Echoed with each prediction, and never a feature.
        weight_column:
          type:
          - string
          - 'null'
          description: 'Each row''s weight: 2 counts a row twice.'
        time_column:
          type:
          - string
          - 'null'
          description: The metrics then come from the latest period.
        protected:
          type: array
          description: Columns that must never be features, such as sex.
          items:
            type: string
        seed:
          type: integer
          default: 0
          minimum: 0
          maximum: 2147483647
        params:
          $ref: '#/components/schemas/HyperplanesParams'
      required:
      - dataset
      additionalProperties: false
    AutoParams:
      type: object
      properties:
        variant:
          type: string
          default: robust
          enum:
          - robust
          - published
          description: '`published` follows the paper; `robust` is our extension, made to rank well.'
        scale:
          type:
          - string
          - 'null'
          default: null
          enum:
          - raw
          - range
          - standard
          - rank
          - evidence
          - blend
          - null
          description: How columns become coordinates. By default `robust` chooses, and `published` takes `range`.
      additionalProperties: false
    AutoRequest:
      type: object
      properties:
        dataset:
          type: string
          minLength: 1
          maxLength: 100
          pattern: ^[^\u0000]*$
          description: The id of an uploaded table.
        target:
          type:
          - string
          - 'null'
          description: The column to predict. Without it, `pillars` clusters the rows.
        positive_class:
          description: The adverse class. By default the champion's, or else 1 or true where that is plain.
          type:
          - string
          - number
          - boolean
          - 'null'
        features:
          type:
          - array
          - 'null'
          description: Exactly the columns to learn from, overriding every guess.
          items:
            type: string
        ignore:
          type: array
          description: Columns to leave out.
          items:
            type: string
        categorical:
          type: array
          description: Columns whose numbers are codes.
          items:
            type: string
        special_values:
          type: object
          description: By column, the numbers that are codes and not amounts, such as -9 for no record.
          additionalProperties:
            type: array
            items:
              type: number
        id_column:
          type:
          - string
          - 'null'
          description: Echoed with each prediction, and never a feature.
        weight_column:
          type:
          - string
          - 'null'
          description: 'Each row''s weight: 2 counts a row twice.'
        time_column:
          type:
          - string
          - 'null'
          description: The metrics then come from the latest period.
        protected:
          type: array
          description: Columns that must never be features, such as sex.
          items:
            type: string
        seed:
          type: integer
          default: 0
          minimum: 0
          maximum: 2147483647
        params:
          $ref: '#/components/schemas/AutoParams'
      required:
      - dataset
      additionalProperties: false
    JobList:
      type: object
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/Job'
        total:
          type: integer
          description: The length of the whole list.
      required:
      - items
      - total
      additionalProperties: false
    Records:
      type: object
      properties:
        records:
          type: array
          minItems: 1
          description: Cells by column; null is a blank.
          items:
            type: object
            additionalProperties: {}
      required:
      - records
      additionalProperties: true
    Reason:
      type: object
      properties:
        feature:
          type:
          - string
          - 'null'
          description: Null if the cut-off alone is the cause.
        code:
          type: string
        text:
          type: string
        points:
          type: number
          description: What this feature cost the applicant.
      required:
      - code
      - points
      - text
      additionalProperties: false
    Contribution:
      type: object
      properties:
        feature:
          type: string
        contribution:
          type: number
          description: To the log-odds of the positive class.
      required:
      - contribution
      - feature
      additionalProperties: false
    Prediction:
      type: object
      properties:
        id:
          description: The row's value in the model's id column.
        label:
          description: The class, or the cluster.
        probabilities:
          type: array
          description: In the order of `classes`.
          items:
            type: number
        probability:
          type: number
          description: Of the positive class; two classes only.
        points:
          type: integer
          description: 'A credit score: more points, less risk.'
        decision:
          type: string
          enum:
          - approve
          - refer
          - decline
        similarity:
          type: number
          description: To the row's cluster; clusterings only.
        new_class:
          type: boolean
          description: Present when the row falls in a candidate new class.
        warnings:
          type: array
          items:
            type: string
        reasons:
          type: array
          description: With refer, decline or `explain`.
          items:
            $ref: '#/components/schemas/Reason'
        baseline:
          type: number
          description: With `contributions`, it adds up to the log-odds.
        contributions:
          type: array
          items:
            $ref: '#/components/schemas/Contribution'
        evidence:
          type: object
          description: The method's own account of the answer.
          additionalProperties: {}
      required:
      - label
      additionalProperties: false
    Predictions:
      type: object
      properties:
        model:
          type: string
        version:
          type: integer
        policy:
          type: integer
          description: The number of the policy in force, if there is one.
        request_id:
          type: string
        classes:
          type: array
          items: {}
        warnings:
          type: array
          description: 'Of a file: the rows and sheets left out.'
          items:
            type: string
        predictions:
          type: array
          items:
            $ref: '#/components/schemas/Prediction'
      required:
      - classes
      - model
      - predictions
      - request_id
      - version
      additionalProperties: false
    ScoreRequest:
      type: object
      properties:
        dataset:
          type: string
          minLength: 1
          maxLength: 100
          pattern: ^[^\u0000]*$
          description: The id of an uploaded table.
        version:
          default: champion
          description: A version's number or an alias.
          type:
          - integer
          - string
        explain:
          type: boolean
          default: false
          description: Explain every row, as predict does.
      required:
      - dataset
      additionalProperties: false
    ServerMetadata:
      type: object
      properties:
        name:
          type: string
        version:
          type: string
        extensions:
          type: array
          items:
            type: string
      required:
      - extensions
      - name
      - version
      additionalProperties: false
    Readiness:
      type: object
      properties:
        name:
          type: string
        live:
          type: boolean
        ready:
          type: boolean
      additionalProperties: false
    TensorMetadata:
      type: object
      properties:
        name:
          type: string
        datatype:
          type: string
          enum:
          - BOOL
          - BYTES
          - FP16
          - FP32
          - FP64
          - INT8
          - INT16
          - INT32
          - INT64
          - UINT8
          - UINT16
          - UINT32
          - UINT64
        shape:
          type: array
          minItems: 1
          maxItems: 2
          items:
            type: integer
        optional:
          type: boolean
      required:
      - datatype
      - name
      - shape
      additionalProperties: true
    ModelMetadata:
      type: object
      properties:
        name:
          type: string
        versions:
          type: array
          items:
            type: string
        platform:
          type: string
        inputs:
          type: array
          items:
            $ref: '#/components/schemas/TensorMetadata'
        outputs:
          type: array
          items:
            $ref: '#/components/schemas/TensorMetadata'
      required:
      - inputs
      - name
      - outputs
      - platform
      - versions
      additionalProperties: false
    Tensor:
      type: object
      properties:
        name:
          type: string
        datatype:
          type: string
          enum:
          - BOOL
          - BYTES
          - FP16
          - FP32
          - FP64
          - INT8
          - INT16
          - INT32
          - INT64
          - UINT8
          - UINT16
          - UINT32
          - UINT64
        shape:
          type: array
          minItems: 1
          maxItems: 2
          items:
            type: integer
        optional:
          type: boolean
        data:
          type: array
          description: In row-major order.
          items: {}
      required:
      - data
      - datatype
      - name
      - shape
      additionalProperties: true
    WantedTensor:
      type: object
      properties:
        name:
          type: string
      required:
      - name
      additionalProperties: true
    InferenceRequest:
      type: object
      properties:
        id:
          type:
          - string
          - 'null'
          description: Echoed in the answer.
        inputs:
          type: array
          minItems: 1
          items:
            $ref: '#/components/schemas/Tensor'
        outputs:
          type:
          - array
          - 'null'
          description: By default, all.
          items:
            $ref: '#/components/schemas/WantedTensor'
      required:
      - inputs
      additionalProperties: true
    InferenceAnswer:
      type: object
      properties:
        model_name:
          type: string
        model_version:
          type: string
        id:
          type: string
        parameters:
          type: object
          description: '`request_id` finds the decision in the log.'
          additionalProperties: {}
        outputs:
          type: array
          items:
            $ref: '#/components/schemas/Tensor'
      required:
      - id
      - model_name
      - model_version
      - outputs
      - parameters
      additionalProperties: false
    PointsScale:
      type: object
      properties:
        base_points:
          type: number
          description: The points at `base_goods_per_bad`.
          minimum: -1000000000.0
          maximum: 1000000000.0
        base_goods_per_bad:
          type: number
          minimum: 1.0e-09
          maximum: 1000000000.0
        pdo:
          type: number
          description: The points that double the odds.
          minimum: 1.0e-09
          maximum: 1000000000.0
      additionalProperties: false
    ReasonText:
      type: object
      properties:
        code:
          type:
          - string
          - 'null'
          description: The reason's code.
          minLength: 1
          maxLength: 64
        text:
          type:
          - string
          - 'null'
          description: The text for an ordinary value.
          minLength: 1
          maxLength: 500
        blank:
          type:
          - string
          - 'null'
          description: The text for a blank value.
          minLength: 1
          maxLength: 500
        special:
          type:
          - string
          - 'null'
          description: The text for a special code.
          minLength: 1
          maxLength: 500
        unseen:
          type:
          - string
          - 'null'
          description: The text for a category not seen in training.
          minLength: 1
          maxLength: 500
      additionalProperties: false
    Policy:
      type: object
      properties:
        model:
          type: string
        policy:
          type:
          - integer
          - 'null'
          description: Null until one is set.
        approve_at:
          type:
          - number
          - 'null'
        decline_below:
          type:
          - number
          - 'null'
        points:
          $ref: '#/components/schemas/PointsScale'
        reasons:
          type: object
          additionalProperties:
            $ref: '#/components/schemas/ReasonText'
        author:
          type:
          - string
          - 'null'
        author_key_id:
          type:
          - string
          - 'null'
        created_at:
          type:
          - string
          - 'null'
          format: date-time
      required:
      - model
      additionalProperties: false
    PolicyRequest:
      type: object
      properties:
        approve_at:
          type:
          - number
          - 'null'
          description: Approve from these points up.
          minimum: -1000000000.0
          maximum: 1000000000.0
        decline_below:
          type:
          - number
          - 'null'
          description: One cut-off alone serves as both.
          minimum: -1000000000.0
          maximum: 1000000000.0
        points:
          $ref: '#/components/schemas/PointsScale'
        reasons:
          type: object
          description: By feature.
          maxProperties: 10000
          additionalProperties:
            $ref: '#/components/schemas/ReasonText'
      additionalProperties: false
    PolicyReceipt:
      type: object
      properties:
        model:
          type: string
        policy:
          type:
          - integer
          - 'null'
          description: Null until one is set.
        approve_at:
          type:
          - number
          - 'null'
        decline_below:
          type:
          - number
          - 'null'
        points:
          $ref: '#/components/schemas/PointsScale'
        reasons:
          type: object
          additionalProperties:
            $ref: '#/components/schemas/ReasonText'
        author:
          type:
          - string
          - 'null'
        author_key_id:
          type:
          - string
          - 'null'
        created_at:
          type:
          - string
          - 'null'
          format: date-time
        warnings:
          type: array
          description: Wordings for features that no version has.
          items:
            type: string
      required:
      - model
      additionalProperties: false
    PolicyList:
      type: object
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/Policy'
        total:
          type: integer
          description: The length of the whole list.
      required:
      - items
      - total
      additionalProperties: false
    Decision:
      type: object
      properties:
        request_id:
          type: string
        model:
          type: string
        version:
          type: integer
        policy:
          type:
          - integer
          - 'null'
          description: The number of the policy then in force.
        predictions:
          type: array
          items:
            $ref: '#/components/schemas/Prediction'
        author:
          type: string
          description: The name of the key.
        author_key_id:
          type: string
        created_at:
          type: string
          format: date-time
        rows:
          type: integer
        erased:
          type: integer
          description: Rows erased since, and not among `rows`.
        classes:
          type: array
          items: {}
        records:
          type: array
          description: The id and the model's columns, as they were sent.
          items:
            type: object
            additionalProperties: {}
      required:
      - author
      - author_key_id
      - created_at
      - erased
      - model
      - request_id
      - rows
      - version
      additionalProperties: false
    DecisionList:
      type: object
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/Decision'
        total:
          type: integer
          description: The length of the whole list.
      required:
      - items
      - total
      additionalProperties: false
    Erased:
      type: object
      properties:
        requests:
          type: integer
          description: Logged requests that held the applicant.
        rows:
          type: integer
        outcomes:
          type: integer
        results:
          type: integer
          description: Lines blanked in the results of scoring jobs.
      required:
      - outcomes
      - requests
      - results
      - rows
      additionalProperties: false
    Difference:
      type: object
      properties:
        row:
          type: integer
        field:
          type: string
        logged: {}
        replayed: {}
      required:
      - field
      - row
      additionalProperties: false
    Replay:
      type: object
      properties:
        request_id:
          type: string
        model:
          type: string
        version:
          type: integer
        policy:
          type:
          - integer
          - 'null'
          description: The number of the policy then in force.
        predictions:
          type: array
          items:
            $ref: '#/components/schemas/Prediction'
        identical:
          type: boolean
        differences:
          type: array
          items:
            $ref: '#/components/schemas/Difference'
      required:
      - differences
      - identical
      - model
      - request_id
      - version
      additionalProperties: false
    Outcomes:
      type: object
      properties:
        records:
          type: array
          minItems: 1
          description: Each with an id and an outcome.
          items:
            type: object
            additionalProperties: {}
      required:
      - records
      additionalProperties: true
    OutcomeReceipt:
      type: object
      properties:
        recorded:
          type: integer
          description: Ids whose outcome is new.
        corrected:
          type: integer
          description: Ids whose earlier outcome was replaced.
        unchanged:
          type: integer
        blank:
          type: integer
          description: Rows with no outcome, which change nothing.
        not_found:
          type: array
          description: Ids with no logged decision.
          items: {}
        warnings:
          type: array
          description: 'Of a file: the rows and sheets left out.'
          items:
            type: string
      required:
      - blank
      - corrected
      - not_found
      - recorded
      - unchanged
      additionalProperties: false
    Drift:
      type: object
      properties:
        name:
          type: string
        psi:
          type:
          - number
          - 'null'
          description: The population stability index.
        status:
          type:
          - string
          - 'null'
          description: '`stable`; from 0.10 `moderate`; from 0.25 `major`.'
        noise:
          type:
          - number
          - 'null'
          description: The index that chance alone gives for so many rows.
        bins:
          type: array
          description: Shares then and now; for the whole span only.
          items:
            type: object
            additionalProperties: {}
      required:
      - name
      additionalProperties: false
    Period:
      type: object
      properties:
        rows:
          type: integer
        score:
          $ref: '#/components/schemas/Drift'
        features:
          type: array
          items:
            $ref: '#/components/schemas/Drift'
        outcomes:
          type:
          - object
          - 'null'
          description: Live Gini and calibration, where they are known.
          additionalProperties: {}
        start:
          type: string
          format: date
      required:
      - features
      - rows
      - score
      - start
      additionalProperties: false
    Monitoring:
      type: object
      properties:
        rows:
          type: integer
        score:
          $ref: '#/components/schemas/Drift'
        features:
          type: array
          items:
            $ref: '#/components/schemas/Drift'
        outcomes:
          type:
          - object
          - 'null'
          description: Live Gini and calibration, where they are known.
          additionalProperties: {}
        model:
          type: string
        version:
          type: integer
        period:
          type: string
        periods:
          type: array
          description: Oldest first.
          items:
            $ref: '#/components/schemas/Period'
      required:
      - features
      - model
      - period
      - periods
      - rows
      - score
      - version
      additionalProperties: false
    Model:
      type: object
      properties:
        name:
          type: string
        description:
          type: string
        requires_approval:
          type: boolean
        latest_version:
          readOnly: true
          type:
          - integer
          - 'null'
        aliases:
          readOnly: true
          type: object
          additionalProperties:
            type: integer
          example:
            champion: 3
        created_at:
          type: string
          format: date-time
      required:
      - created_at
      - description
      - name
      - requires_approval
      additionalProperties: false
    ModelList:
      type: object
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/Model'
        total:
          type: integer
          description: The length of the whole list.
      required:
      - items
      - total
      additionalProperties: false
    ModelRequest:
      type: object
      properties:
        description:
          type: string
          minLength: 0
          maxLength: 10000
          pattern: ^[^\u0000]*$
        requires_approval:
          type: boolean
          description: The champion must be approved by a second key.
      additionalProperties: false
    ModelEdit:
      type: object
      properties:
        description:
          type: string
          minLength: 0
          maxLength: 10000
          pattern: ^[^\u0000]*$
      required:
      - description
      additionalProperties: false
    Event:
      type: object
      properties:
        id:
          type: integer
        kind:
          type: string
          example: alias_set
        version:
          type:
          - integer
          - 'null'
        details:
          type: object
          example:
            alias: champion
            previous: 2
          additionalProperties: {}
        author:
          type: string
          description: The name of the key.
        author_key_id:
          type: string
        created_at:
          type: string
          format: date-time
      required:
      - author
      - author_key_id
      - created_at
      - details
      - id
      - kind
      additionalProperties: false
    EventList:
      type: object
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/Event'
        total:
          type: integer
          description: The length of the whole list.
      required:
      - items
      - total
      additionalProperties: false
    AliasRequest:
      type: object
      properties:
        version:
          type: integer
          minimum: 1
          maximum: 2147483647
      required:
      - version
      additionalProperties: false
    Alias:
      type: object
      properties:
        model:
          type: string
        alias:
          type: string
        version:
          type: integer
      required:
      - alias
      - model
      - version
      additionalProperties: false
    ListedVersion:
      type: object
      properties:
        model:
          type: string
        version:
          type: integer
        method:
          type: string
        params:
          type: object
          additionalProperties: {}
        aliases:
          readOnly: true
          type: array
          items:
            type: string
        description:
          type: string
        tags:
          type: object
          additionalProperties:
            type: string
        columns:
          type: array
          description: Each one's name and type.
          items:
            type: object
            additionalProperties: {}
        classes:
          type: array
          items: {}
        positive_class: {}
        target:
          type:
          - string
          - 'null'
        id_column:
          type:
          - string
          - 'null'
        weight_column:
          type:
          - string
          - 'null'
        protected:
          type: array
          items:
            type: string
        scale:
          type: string
        rows:
          type: integer
        seed:
          type: integer
        summary:
          type: object
          description: The method's own figures.
          additionalProperties: {}
        metrics:
          type:
          - object
          - 'null'
          description: The report's single figures.
          additionalProperties: {}
        lineage:
          type: object
          description: The data and code that it came from.
          additionalProperties: {}
        author:
          type: string
        created_at:
          type: string
          format: date-time
        approved_by:
          type:
          - string
          - 'null'
          description: The name of the key that signed it off.
        approved_at:
          type:
          - string
          - 'null'
          format: date-time
        archived_at:
          type:
          - string
          - 'null'
          format: date-time
      required:
      - classes
      - method
      - model
      - version
      additionalProperties: false
    ListedVersionList:
      type: object
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/ListedVersion'
        total:
          type: integer
          description: The length of the whole list.
      required:
      - items
      - total
      additionalProperties: false
    VersionColumn:
      type: object
      properties:
        name:
          type: string
        type:
          type: string
        levels:
          type: array
          description: The categories seen in training.
          items: {}
        special_values:
          type: array
          items: {}
      required:
      - name
      - type
      additionalProperties: false
    Version:
      type: object
      properties:
        model:
          type: string
        version:
          type: integer
        method:
          type: string
        params:
          type: object
          additionalProperties: {}
        aliases:
          readOnly: true
          type: array
          items:
            type: string
        description:
          type: string
        tags:
          type: object
          additionalProperties:
            type: string
        columns:
          type: array
          items:
            $ref: '#/components/schemas/VersionColumn'
        classes:
          type: array
          items: {}
        positive_class: {}
        target:
          type:
          - string
          - 'null'
        id_column:
          type:
          - string
          - 'null'
        weight_column:
          type:
          - string
          - 'null'
        protected:
          type: array
          items:
            type: string
        scale:
          type: string
        rows:
          type: integer
        seed:
          type: integer
        summary:
          type: object
          description: The method's own figures.
          additionalProperties: {}
        metrics:
          type:
          - object
          - 'null'
          description: On held-out rows.
          additionalProperties: {}
        selection:
          description: What was tried.
        warnings:
          type: array
          items:
            type: string
        lineage:
          type: object
          description: The data and code that it came from.
          additionalProperties: {}
        author:
          type: string
        created_at:
          type: string
          format: date-time
        approved_by:
          type:
          - string
          - 'null'
          description: The name of the key that signed it off.
        approved_at:
          type:
          - string
          - 'null'
          format: date-time
        archived_at:
          type:
          - string
          - 'null'
          format: date-time
      required:
      - classes
      - columns
      - method
      - model
      - version
      additionalProperties: false
    VersionEdit:
      type: object
      properties:
        description:
          type: string
          minLength: 0
          maxLength: 10000
          pattern: ^[^\u0000]*$
        tags:
          type: object
          description: Merged into the present tags; null removes one.
          additionalProperties:
            type:
            - string
            - 'null'
            minLength: 0
            maxLength: 1000
            pattern: ^[^\u0000]*$
          propertyNames:
            type: string
            minLength: 1
            maxLength: 100
            pattern: ^[^\u0000]*$
      additionalProperties: false
    EvaluateRequest:
      type: object
      properties:
        dataset:
          type: string
          minLength: 1
          maxLength: 100
          pattern: ^[^\u0000]*$
          description: A table with the version's features and target.
      required:
      - dataset
      additionalProperties: false
    Evaluation:
      type: object
      properties:
        model:
          type: string
        version:
          type: integer
        dataset:
          type: string
          minLength: 1
          maxLength: 100
          pattern: ^[^\u0000]*$
        metrics:
          type: object
          description: The same report as a version's `metrics`.
          additionalProperties: {}
      required:
      - dataset
      - metrics
      - model
      - version
      additionalProperties: false
    Contender:
      type: object
      properties:
        version:
          type: integer
        metrics:
          type:
          - object
          - 'null'
          description: On the rows with an outcome.
          additionalProperties: {}
        approval_rate:
          type: number
        bad_rate:
          type:
          - number
          - 'null'
          description: Among the approved.
      required:
      - version
      additionalProperties: false
    Comparison:
      type: object
      properties:
        model:
          type: string
        policy:
          type:
          - integer
          - 'null'
          description: The policy that both versions decided by.
        dataset:
          type:
          - string
          - 'null'
          minLength: 1
          maxLength: 100
          pattern: ^[^\u0000]*$
        rows:
          type: integer
        skipped:
          type: integer
          description: Logged rows that lack a column, or a table's with no outcome.
        outcomes:
          type: integer
          description: The rows whose outcome is known.
        agreement:
          type: number
          description: The share of rows with the same label.
        champion:
          $ref: '#/components/schemas/Contender'
        challenger:
          $ref: '#/components/schemas/Contender'
        swap_set:
          type:
          - object
          - 'null'
          description: '`swap_in`: declined by the champion, approved by the challenger; `swap_out`; `moves`.'
          additionalProperties: {}
        note:
          type: string
      required:
      - agreement
      - challenger
      - champion
      - model
      - outcomes
      - rows
      additionalProperties: false
    KeyRequest:
      type: object
      properties:
        name:
          type: string
          minLength: 1
          maxLength: 100
          pattern: ^[^\u0000]*$
          description: Recorded as the author of the key's work.
        role:
          enum:
          - scorer
          - modeller
          - admin
      required:
      - name
      - role
      additionalProperties: false
    NewKey:
      type: object
      properties:
        id:
          type: string
        name:
          type: string
        role:
          type: string
        created_at:
          type: string
          format: date-time
        key:
          type: string
          description: The secret. It is shown only here.
      required:
      - created_at
      - id
      - key
      - name
      - role
      additionalProperties: false
    Key:
      type: object
      properties:
        id:
          type: string
        name:
          type: string
        role:
          type: string
        created_at:
          type: string
          format: date-time
      required:
      - created_at
      - id
      - name
      - role
      additionalProperties: false
    KeyList:
      type: object
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/Key'
        total:
          type: integer
          description: The length of the whole list.
      required:
      - items
      - total
      additionalProperties: false
    Health:
      type: object
      properties:
        status:
          type: string
      required:
      - status
      additionalProperties: false
  responses:
    INFERENCE_ERROR:
      description: An error
      content:
        application/json:
          schema:
            $ref: '#/components/schemas/InferenceError'
    UNAUTHORIZED:
      description: Unauthorized
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/Problem'
    FORBIDDEN:
      description: Forbidden
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/Problem'
    TOO_LARGE:
      description: The body is too large
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/Problem'
    UNPROCESSABLE_CONTENT:
      description: Invalid content
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/Problem'
    DEFAULT_ERROR:
      description: Any other problem
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/Problem'
    NOT_FOUND:
      description: Not Found
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/Problem'
    SERVICE_UNAVAILABLE:
      description: Service Unavailable
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/Problem'
    CONFLICT:
      description: Conflict
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/Problem'
  securitySchemes:
    key:
      type: http
      scheme: bearer
