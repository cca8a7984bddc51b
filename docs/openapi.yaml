openapi: 3.0.3
info:
  title: plykiln-engine serve
  version: 0.1.0
  description: >-
    Moves, evaluations and the rules of chess. The server keeps nothing between requests but the
    evaluation keys of `/fhe/keys`. A parameter that a route does not list is refused. Scores are
    from White's side. Any route gives 403 to a `Host` or `Origin` that is not the server's own,
    unless `--allow-host` names it.
  license: { name: MIT }
servers:
  - url: http://127.0.0.1:8080
paths:
  /move:
    get:
      operationId: move
      summary: The engine's move
      description: Searches for 300 ms unless a limit is given. `move` is null if there is no legal move.
      parameters:
        - $ref: "#/components/parameters/position"
        - $ref: "#/components/parameters/moves"
        - $ref: "#/components/parameters/net"
        - $ref: "#/components/parameters/rating"
        - $ref: "#/components/parameters/search"
        - $ref: "#/components/parameters/time"
        - $ref: "#/components/parameters/nodes"
        - $ref: "#/components/parameters/depth"
        - $ref: "#/components/parameters/level"
        - $ref: "#/components/parameters/temperature"
        - $ref: "#/components/parameters/seed"
      responses:
        "200":
          description: The move, the line expected after it, and its score
          content:
            application/json:
              schema:
                allOf:
                  - $ref: "#/components/schemas/Line"
                  - $ref: "#/components/schemas/Score"
                  - required: [move, san, pv, pv_san]
        "400": { $ref: "#/components/responses/Refused" }
        "503": { $ref: "#/components/responses/Busy" }
  /eval:
    get:
      operationId: eval
      summary: The evaluation of a position
      description: >-
        Runs the net once, and sees no mate beyond a mate in one, unless `search`, `time`, `nodes`,
        `depth` or `level` asks for a search, which adds the members of Line. A finished game gets
        its result. A net with no value head is refused.
      parameters:
        - $ref: "#/components/parameters/position"
        - $ref: "#/components/parameters/moves"
        - $ref: "#/components/parameters/net"
        - $ref: "#/components/parameters/rating"
        - $ref: "#/components/parameters/search"
        - $ref: "#/components/parameters/time"
        - $ref: "#/components/parameters/nodes"
        - $ref: "#/components/parameters/depth"
        - $ref: "#/components/parameters/level"
        - $ref: "#/components/parameters/temperature"
        - $ref: "#/components/parameters/seed"
      responses:
        "200":
          description: The score
          content:
            application/json:
              schema:
                allOf:
                  - $ref: "#/components/schemas/Score"
                  - $ref: "#/components/schemas/Line"
        "400": { $ref: "#/components/responses/Refused" }
        "503": { $ref: "#/components/responses/Busy" }
  /policy:
    get:
      operationId: policy
      summary: The net's likeliest moves
      parameters:
        - $ref: "#/components/parameters/position"
        - $ref: "#/components/parameters/moves"
        - $ref: "#/components/parameters/net"
        - $ref: "#/components/parameters/rating"
        - name: top
          in: query
          description: How many moves to list.
          schema: { type: integer, minimum: 1, maximum: 336, default: 5 }
      responses:
        "200":
          description: The likeliest first. The probabilities of all legal moves sum to 1.
          content:
            application/json:
              schema:
                type: object
                required: [net, source, moves]
                properties:
                  net: { type: string }
                  source:
                    type: string
                    enum: [policy, search]
                    description: >-
                      `search` for a net with no policy head. Its moves are weighted by
                      exp(centipawns / 40) after a search of three plies or one second.
                  moves:
                    type: array
                    items:
                      allOf:
                        - $ref: "#/components/schemas/Move"
                        - type: object
                          required: [probability]
                          properties:
                            probability: { type: number }
        "400": { $ref: "#/components/responses/Refused" }
        "503": { $ref: "#/components/responses/Busy" }
  /game:
    get:
      operationId: game
      summary: The legal moves and the state of a game
      parameters:
        - $ref: "#/components/parameters/position"
        - $ref: "#/components/parameters/moves"
      responses:
        "200":
          description: The game
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Game" }
        "400": { $ref: "#/components/responses/Refused" }
  /pgn:
    get:
      operationId: writePgn
      summary: A game as PGN
      parameters:
        - $ref: "#/components/parameters/position"
        - $ref: "#/components/parameters/moves"
        - { name: Event, in: query, schema: { type: string } }
        - { name: Site, in: query, schema: { type: string } }
        - { name: Date, in: query, schema: { type: string } }
        - { name: White, in: query, schema: { type: string } }
        - { name: Black, in: query, schema: { type: string } }
        - { name: WhiteElo, in: query, schema: { type: string } }
        - { name: BlackElo, in: query, schema: { type: string } }
        - name: Result
          in: query
          description: Stands unless the game ends in mate or stalemate. `*` leaves it to the board.
          schema: { type: string, enum: ["1-0", "0-1", "1/2-1/2", "*"] }
      responses:
        "200":
          description: The game in export format
          content:
            application/x-chess-pgn:
              schema: { type: string }
        "400": { $ref: "#/components/responses/Refused" }
    post:
      operationId: readPgn
      summary: The main line of the first game in a PGN text
      requestBody:
        required: true
        content:
          text/plain:
            schema: { type: string, maxLength: 262144 }
      responses:
        "200":
          description: The game
          content:
            application/json:
              schema:
                allOf:
                  - $ref: "#/components/schemas/Game"
                  - type: object
                    required: [tags, more_games]
                    properties:
                      tags:
                        type: object
                        description: Those that `GET /pgn` takes, as plain text.
                        additionalProperties: { type: string }
                      more_games: { type: boolean }
        "400": { $ref: "#/components/responses/Refused" }
        "408": { $ref: "#/components/responses/Refused" }
        "413": { $ref: "#/components/responses/Refused" }
        "503": { $ref: "#/components/responses/Busy" }
  /nets:
    get:
      operationId: nets
      summary: The loaded nets
      responses:
        "200":
          description: The nets, the default first
          content:
            application/json:
              schema:
                type: object
                required: [default, nets]
                properties:
                  default: { type: string }
                  nets:
                    type: array
                    items:
                      type: object
                      required: [name, parameters, policy, value, ratings]
                      properties:
                        name: { type: string }
                        parameters: { type: integer }
                        policy: { type: boolean, description: Has a policy head. }
                        value: { type: boolean, description: Has a value head. }
                        ratings: { type: boolean, description: Sees the players' ratings. }
  /health:
    get:
      operationId: health
      summary: Whether the server is up, its load and its limits
      responses:
        "200":
          description: Answered without waiting for any search
          content:
            application/json:
              schema:
                type: object
                required: [status, version, searches, limits]
                properties:
                  status: { type: string, enum: [ok] }
                  version: { type: string }
                  searches:
                    type: object
                    properties:
                      running: { type: integer }
                      waiting: { type: integer }
                  limits:
                    type: object
                    properties:
                      searches: { type: integer, description: At once. }
                      queue: { type: integer }
                      time: { type: integer, description: Milliseconds. }
        "503": { $ref: "#/components/responses/Busy" }
  /fhe/net:
    get:
      operationId: fheNet
      summary: The public description of the net that answers encrypted queries
      description: >-
        `plykiln-engine fhe keygen --net FILE.json` makes keys from it. The `/fhe` routes are 404
        unless the server was started with `--fhe`.
      responses:
        "200":
          description: It holds no weights
          content:
            application/json:
              schema:
                type: object
                required: [format_version, net_id, parameters, config]
                properties:
                  format_version: { type: integer, enum: [1] }
                  net_id: { $ref: "#/components/schemas/FheId" }
                  parameters: { type: string, example: S14 }
                  config: { type: string, description: The net's INI file. }
                  config_checksum: { type: string }
  /fhe/keys:
    post:
      operationId: fheKeys
      summary: Register an evaluation key
      description: >-
        The server keeps the four keys last used, and takes two uploads at once. Sending a key that
        it already has changes nothing.
      requestBody:
        required: true
        description: An `eval.key` made for this net and these parameters.
        content:
          application/octet-stream:
            schema: { type: string, format: binary }
      responses:
        "200":
          description: The key's id, which its queries carry
          content:
            application/json:
              schema:
                type: object
                required: [key_id]
                properties:
                  key_id: { $ref: "#/components/schemas/FheId" }
        "400": { $ref: "#/components/responses/Refused" }
        "408": { $ref: "#/components/responses/Refused" }
        "413": { $ref: "#/components/responses/Refused" }
        "503": { $ref: "#/components/responses/Busy" }
  /fhe/infer:
    post:
      operationId: fheInfer
      summary: Run the net on an encrypted position
      description: Queries are answered one at a time, and eight may be under way.
      requestBody:
        required: true
        description: A query from `plykiln-engine fhe encrypt`.
        content:
          application/octet-stream:
            schema: { type: string, format: binary }
      responses:
        "200":
          description: The reply, for `plykiln-engine fhe decrypt`
          content:
            application/octet-stream:
              schema: { type: string, format: binary }
        "400": { $ref: "#/components/responses/Refused" }
        "404":
          description: Its key is not registered, or has had its 1,000 queries. Register a new one
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Error" }
        "408": { $ref: "#/components/responses/Refused" }
        "413": { $ref: "#/components/responses/Refused" }
        "503": { $ref: "#/components/responses/Busy" }
components:
  parameters:
    position:
      name: position
      in: query
      required: true
      description: A FEN of standard chess or Chess960, or `startpos`.
      schema: { type: string }
      example: startpos
    moves:
      name: moves
      in: query
      description: >-
        Up to 2,000 moves played from the position, in UCI or SAN, between spaces or commas. They
        count for repetition.
      schema: { type: string }
      example: e2e4 e7e5
    net:
      name: net
      in: query
      description: A name from `/nets`; never a path.
      schema: { type: string }
    rating:
      name: rating
      in: query
      description: >-
        Play like a person of this rating, at that strength. The rating sets the search, so `nodes`
        and `depth` have no effect. `/policy` gives the probabilities that `/move` draws from, and
        `temperature=0` takes the likeliest. A net that sees no ratings hands over to `human`.
      schema: { type: integer, minimum: 600, maximum: 3000 }
    search:
      name: search
      in: query
      description: For `/move`, `none` is the policy's move, or one ply for a net that has no policy.
      schema: { type: string, enum: [none, auto, policy, beam, puct, alphabeta] }
    time:
      name: time
      in: query
      description: Milliseconds, up to the server's `--max-time`, which ends every search.
      schema: { type: integer, minimum: 1 }
    nodes:
      name: nodes
      in: query
      schema: { type: integer, minimum: 1 }
    depth:
      name: depth
      in: query
      schema: { type: integer, minimum: 1, maximum: 100 }
    level:
      name: level
      in: query
      description: A node limit that suits the net, and three seconds at most.
      schema: { type: integer, minimum: 1, maximum: 8 }
    temperature:
      name: temperature
      in: query
      description: As the UCI option. It replaces one that the server was given with `--option`.
      schema: { type: number, minimum: 0, maximum: 100 }
    seed:
      name: seed
      in: query
      description: For the choices that `temperature` leaves to chance. 0 is the server's `--seed`.
      schema: { type: integer, minimum: 0 }
  responses:
    Refused:
      description: The request is wrong (400), too slow (408) or too large (413)
      content:
        application/json:
          schema: { $ref: "#/components/schemas/Error" }
    Busy:
      description: The server is overloaded or stopping
      headers:
        Retry-After:
          schema: { type: integer }
      content:
        application/json:
          schema: { $ref: "#/components/schemas/Error" }
  schemas:
    Error:
      type: object
      required: [error]
      properties:
        error: { type: string, description: The cause in words. }
    FheId:
      type: string
      pattern: "^[0-9a-f]{32}$"
    Ending:
      type: string
      nullable: true
      description: Null while the game goes on.
      example: checkmate
    Score:
      type: object
      required: [eval, mate, wdl, net, ending, depth, nodes]
      description: "`eval`, `mate` and `wdl` are null for a net with no value head."
      properties:
        eval:
          type: number
          nullable: true
          description: Pawns. A mate is 300 or -300, and a tablebase win 200 or -200.
        mate:
          type: integer
          nullable: true
          description: Moves to mate; negative if Black mates, and 0 for a mate on the board.
        wdl:
          type: array
          nullable: true
          description: The probabilities that White wins, draws and loses.
          items: { type: number }
          minItems: 3
          maxItems: 3
        net: { type: string, description: The net that answered. }
        ending: { $ref: "#/components/schemas/Ending" }
        depth: { type: integer }
        nodes: { type: integer }
    Line:
      type: object
      properties:
        move: { type: string, nullable: true, example: g1f3 }
        san: { type: string, nullable: true, example: Nf3 }
        pv: { type: array, items: { type: string }, description: "UCI, starting with `move`." }
        pv_san: { type: array, items: { type: string } }
    Move:
      type: object
      required: [uci, san, from, to]
      properties:
        uci: { type: string, description: "Castling is e1g1, or king-takes-rook off the usual squares." }
        san: { type: string }
        from: { type: string }
        to: { type: string }
        promotion: { type: string, enum: [q, r, b, "n"] }
        rook: { type: string, description: "For castling, the rook's square." }
    Position:
      type: object
      required: [fen, turn, check]
      properties:
        fen: { type: string }
        turn: { type: string, enum: [white, black] }
        check: { type: string, nullable: true, description: The square of a king in check. }
    Game:
      allOf:
        - $ref: "#/components/schemas/Position"
        - type: object
          required: [ending, result, legal, start, history]
          properties:
            ending: { $ref: "#/components/schemas/Ending" }
            result: { type: string, enum: ["1-0", "0-1", "1/2-1/2", "*"] }
            legal: { type: array, items: { $ref: "#/components/schemas/Move" } }
            start: { $ref: "#/components/schemas/Position" }
            history:
              type: array
              description: Each move, with the position after it.
              items:
                allOf:
                  - $ref: "#/components/schemas/Move"
                  - $ref: "#/components/schemas/Position"
