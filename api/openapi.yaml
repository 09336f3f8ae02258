openapi: 3.0.3
info:
  title: cartq
  version: "1"
  description: >-
    A queue in front of the cart, so that a drop neither oversells nor overloads the database.
    The storefront key opens `/v1`; the admin key opens `/v1/admin` too. A wrong key is a 401, or a 429
    from an address that has tried too many. Times are RFC 3339, in UTC.
    An unknown field in a body is a 400, while answers may gain fields. Under `/v1`, so is an unknown query
    parameter, or a repeated one that is not a list. A refused call changes nothing.
    Unless a field says otherwise, `null` counts as leaving it out.
servers:
  - url: /
security:
  - bearer: []
tags:
  - { name: Cart requests, description: Adding to a cart through the queue. }
  - { name: Carts, description: What a user holds. }
  - { name: Orders, description: Checkout and what follows. }
  - { name: Products, description: The catalogue and its stock. }
  - { name: Draws, description: Giving out scarce products in an order that speed cannot buy. }
  - { name: Events, description: What happened and when. }
  - { name: Traffic, description: Hot products and bots. }
  - { name: Operations, description: Watching and steering a sale. }
  - { name: Service, description: Routes that need no key. }

paths:
  /v1/cart-requests:
    post:
      operationId: submitCartRequest
      tags: [Cart requests]
      summary: Ask for items to be held in a cart
      description: >-
        All or nothing. A request that is sure to lose may be answered `rejected` with no `id`; nothing is
        stored then. A 403, 429 or 503 means that it was not accepted. After a 500 or a lost answer, retry
        with the same key and `Idempotency-Retry: true`.
      parameters:
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/IdempotencyKey"
        - $ref: "#/components/parameters/IdempotencyRetry"
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/NewCartRequest" }
      responses:
        "200": { $ref: "#/components/responses/Final" }
        "202": { $ref: "#/components/responses/Pending" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "422": { $ref: "#/components/responses/KeyReused" }
        "429": { $ref: "#/components/responses/RateLimited" }
        "503": { $ref: "#/components/responses/Overloaded" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/cart-requests/batch:
    post:
      operationId: submitCartRequests
      tags: [Cart requests]
      summary: Make many requests in one call
      description: >-
        Each is judged as if it had come alone. The call may have 4 MiB and 20,000 items in all. An entry without
        `idempotency_key` gets one from the header and its position.
      parameters:
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/IdempotencyKey"
        - $ref: "#/components/parameters/IdempotencyRetry"
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [requests]
              properties:
                requests: { type: array, minItems: 1, maxItems: 1000, items: { $ref: "#/components/schemas/BatchEntry" } }
      responses:
        "200": { $ref: "#/components/responses/Batch" }
        "400": { $ref: "#/components/responses/BadRequest" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/cart-requests/statuses:
    post:
      operationId: getCartRequests
      tags: [Cart requests]
      summary: Read or wait for many requests in one call
      parameters:
        - $ref: "#/components/parameters/Wait"
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [ids]
              properties:
                ids: { type: array, minItems: 1, maxItems: 1000, items: { type: string } }
      responses:
        "200": { $ref: "#/components/responses/Batch" }
        "400": { $ref: "#/components/responses/BadRequest" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/cart-requests/{id}:
    get:
      operationId: getCartRequest
      tags: [Cart requests]
      summary: Read a request's status
      parameters:
        - $ref: "#/components/parameters/ID"
        - $ref: "#/components/parameters/Wait"
      responses:
        "200": { $ref: "#/components/responses/Current" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "404": { $ref: "#/components/responses/NotFound" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/availability:
    get:
      operationId: getAvailability
      tags: [Products]
      summary: Units available, for product pages
      description: >-
        From a cache that is at most a second stale. Unknown SKUs are left out.
      parameters:
        - { name: sku, in: query, required: true, schema: { type: array, minItems: 1, maxItems: 1000, items: { $ref: "#/components/schemas/Name" } } }
      responses:
        "200":
          description: One item per known SKU, in the order asked.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/AvailabilityList" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "501": { $ref: "#/components/responses/NotImplemented" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/products/{sku}:
    get:
      operationId: getProduct
      tags: [Products]
      summary: Read a product and its exact stock
      parameters:
        - $ref: "#/components/parameters/SKU"
      responses:
        "200":
          description: The product.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Product" }
        "404": { $ref: "#/components/responses/NotFound" }
        "501": { $ref: "#/components/responses/NotImplemented" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/carts/{user_id}:
    get:
      operationId: getCart
      tags: [Carts]
      summary: Read a cart
      parameters:
        - $ref: "#/components/parameters/UserID"
      responses:
        "200":
          description: The cart, which may be empty.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Cart" }
        "501": { $ref: "#/components/responses/NotImplemented" }
        default: { $ref: "#/components/responses/Problem" }
    delete:
      operationId: clearCart
      tags: [Carts]
      summary: Release every line
      parameters:
        - $ref: "#/components/parameters/UserID"
      responses:
        "200":
          description: The empty cart.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Cart" }
        "501": { $ref: "#/components/responses/NotImplemented" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/carts/{user_id}/items/{sku}:
    patch:
      operationId: setCartItemQuantity
      tags: [Carts]
      summary: Set a line's quantity
      description: >-
        A lower or equal quantity is done at once and answers the cart. A higher one goes through the queue
        and answers as a cart request, rejected `cart_changed` if the line was lowered, removed or ordered
        meanwhile.
      parameters:
        - $ref: "#/components/parameters/UserID"
        - $ref: "#/components/parameters/SKU"
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/IdempotencyKey"
        - $ref: "#/components/parameters/IdempotencyRetry"
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/QuantityChange" }
      responses:
        "200":
          description: The cart, or for a raise the final request. Only the request has `status`.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/CartOrRequest" }
        "202": { $ref: "#/components/responses/Pending" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "404": { $ref: "#/components/responses/NotFound" }
        "422": { $ref: "#/components/responses/KeyReused" }
        "429": { $ref: "#/components/responses/RateLimited" }
        "501": { $ref: "#/components/responses/NotImplemented" }
        "503": { $ref: "#/components/responses/Overloaded" }
        default: { $ref: "#/components/responses/Problem" }
    delete:
      operationId: removeCartItem
      tags: [Carts]
      summary: Release one line
      parameters:
        - $ref: "#/components/parameters/UserID"
        - $ref: "#/components/parameters/SKU"
      responses:
        "200":
          description: The cart, also when it had no such line.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Cart" }
        "501": { $ref: "#/components/responses/NotImplemented" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/carts/{user_id}/merge:
    post:
      operationId: mergeCart
      tags: [Carts]
      summary: Take over a guest's holds and orders
      description: >-
        Unpaid orders and then holds that pass a limit are given up, newest first; paid orders are listed. The guest's
        waiting requests follow. Safe to repeat, and after a 500 a repeat finishes it.
      parameters:
        - $ref: "#/components/parameters/UserID"
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/Merge" }
      responses:
        "200":
          description: The cart, with `released`, `cancelled_orders` and `over_limit_orders`.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Cart" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "422": { $ref: "#/components/responses/KeyReused" }
        "501": { $ref: "#/components/responses/NotImplemented" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/orders:
    post:
      operationId: createOrder
      tags: [Orders]
      summary: Turn a cart into an order
      parameters:
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/NewOrder" }
      responses:
        "201":
          description: The order.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Order" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "409":
          description: "`cart_empty`, `limit_exceeded`, or `cart_changed` when `cart_version` is out of date or `items` are not held."
          content:
            application/problem+json:
              schema: { $ref: "#/components/schemas/Problem" }
        "422": { $ref: "#/components/responses/KeyReused" }
        "501": { $ref: "#/components/responses/NotImplemented" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/orders/{id}:
    get:
      operationId: getOrder
      tags: [Orders]
      summary: Read an order
      parameters:
        - $ref: "#/components/parameters/ID"
      responses:
        "200":
          description: The order.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Order" }
        "404": { $ref: "#/components/responses/NotFound" }
        "501": { $ref: "#/components/responses/NotImplemented" }
        default: { $ref: "#/components/responses/Problem" }
    patch:
      operationId: updateOrder
      tags: [Orders]
      summary: Change an order's reference or its time to pay
      description: >-
        `pay_by` can change only while the order is unpaid.
      parameters:
        - $ref: "#/components/parameters/ID"
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/OrderUpdate" }
      responses:
        "200": { $ref: "#/components/responses/ChangedOrder" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "404": { $ref: "#/components/responses/NotFound" }
        "409":
          description: "`order_cancelled` or `invalid_transition`."
          content:
            application/problem+json:
              schema: { $ref: "#/components/schemas/Problem" }
        "422": { $ref: "#/components/responses/KeyReused" }
        "501": { $ref: "#/components/responses/NotImplemented" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/orders/{id}/status:
    post:
      operationId: setOrderStatus
      tags: [Orders]
      summary: Move an order on, or cancel it
      description: >-
        A status that the order has, or has passed, changes nothing. Cancelling a paid order takes
        `expected_status: paid`. A second `paid` with other `details` is a 200, and is logged as `payment_refused`.
      parameters:
        - $ref: "#/components/parameters/ID"
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/StatusChange" }
      responses:
        "200":
          description: The order.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Order" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "404": { $ref: "#/components/responses/NotFound" }
        "409":
          description: "`order_cancelled`, `status_changed`, `invalid_transition`, or `cart_full` with `return_to_cart`."
          content:
            application/problem+json:
              schema: { $ref: "#/components/schemas/Problem" }
        "422": { $ref: "#/components/responses/KeyReused" }
        "501": { $ref: "#/components/responses/NotImplemented" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/orders/{id}/cancellations:
    post:
      operationId: cancelOrderItems
      tags: [Orders]
      summary: Cancel units that have not shipped
      description: >-
        They go on sale again, and leave `total`.
      parameters:
        - $ref: "#/components/parameters/ID"
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/Cancellation" }
      responses:
        "200": { $ref: "#/components/responses/ChangedOrder" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "404": { $ref: "#/components/responses/NotFound" }
        "409":
          description: "`invalid_quantity`."
          content:
            application/problem+json:
              schema: { $ref: "#/components/schemas/Problem" }
        "422": { $ref: "#/components/responses/KeyReused" }
        "501": { $ref: "#/components/responses/NotImplemented" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/orders/{id}/shipments:
    post:
      operationId: shipOrderItems
      tags: [Orders]
      summary: Ship some units of a paid order
      description: >-
        The order is `shipped` once every unit that is not cancelled is.
      parameters:
        - $ref: "#/components/parameters/ID"
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/Shipment" }
      responses:
        "200": { $ref: "#/components/responses/ChangedOrder" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "404": { $ref: "#/components/responses/NotFound" }
        "409":
          description: "`invalid_quantity`, `order_cancelled`, `insufficient_stock` at the location, or `invalid_transition` for an unpaid order."
          content:
            application/problem+json:
              schema: { $ref: "#/components/schemas/Problem" }
        "422": { $ref: "#/components/responses/KeyReused" }
        "501": { $ref: "#/components/responses/NotImplemented" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/orders/{id}/returns:
    post:
      operationId: returnOrderItems
      tags: [Orders]
      summary: Take shipped units back
      description: >-
        They no longer count against a limit. `total` and `status` stay.
      parameters:
        - $ref: "#/components/parameters/ID"
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/Return" }
      responses:
        "200": { $ref: "#/components/responses/ChangedOrder" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "404": { $ref: "#/components/responses/NotFound" }
        "409":
          description: "`invalid_quantity`."
          content:
            application/problem+json:
              schema: { $ref: "#/components/schemas/Problem" }
        "422": { $ref: "#/components/responses/KeyReused" }
        "501": { $ref: "#/components/responses/NotImplemented" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/orders/{id}/exchanges:
    post:
      operationId: exchangeOrderItems
      tags: [Orders]
      summary: Swap unshipped units for another product
      description: >-
        The old units are cancelled, and as many of `for_sku` are added at the same price, or nothing changes.
      parameters:
        - $ref: "#/components/parameters/ID"
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/Exchange" }
      responses:
        "200": { $ref: "#/components/responses/ChangedOrder" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "404": { $ref: "#/components/responses/NotFound" }
        "409":
          description: "`invalid_quantity`, `insufficient_stock`, `limit_exceeded` or `not_on_sale`."
          content:
            application/problem+json:
              schema: { $ref: "#/components/schemas/Problem" }
        "422": { $ref: "#/components/responses/KeyReused" }
        "501": { $ref: "#/components/responses/NotImplemented" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/users/{user_id}/orders:
    get:
      operationId: listUserOrders
      tags: [Orders]
      summary: List a user's orders
      parameters:
        - $ref: "#/components/parameters/UserID"
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/After"
      responses:
        "200":
          description: Newest first.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/OrderPage" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "501": { $ref: "#/components/responses/NotImplemented" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/users/{user_id}/actions:
    get:
      operationId: listUserActions
      tags: [Events]
      summary: List a user's events
      parameters:
        - $ref: "#/components/parameters/UserID"
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/After"
      responses:
        "200":
          description: Newest first.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/EventPage" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "501": { $ref: "#/components/responses/NotImplemented" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/admin/products:
    get:
      operationId: listProducts
      tags: [Products]
      summary: List products
      parameters:
        - { name: prefix, in: query, schema: { type: string }, description: "Only SKUs that start with this." }
        - { name: q, in: query, schema: { type: string }, description: "Only products with this in their name or SKU. Case, width, accents and spaces around it do not matter." }
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/After"
      responses:
        "200":
          description: By SKU.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/ProductPage" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "501": { $ref: "#/components/responses/NotImplemented" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/admin/products/{sku}:
    put:
      operationId: putProduct
      tags: [Products]
      summary: Create or change a product
      parameters:
        - $ref: "#/components/parameters/SKU"
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/ProductUpdate" }
      responses:
        "200":
          description: The product.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Product" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "501": { $ref: "#/components/responses/NotImplemented" }
        default: { $ref: "#/components/responses/Problem" }
    delete:
      operationId: deleteProduct
      tags: [Products]
      summary: Delete a product
      parameters:
        - $ref: "#/components/parameters/SKU"
      responses:
        "204":
          description: Deleted.
        "409":
          description: "`product_in_use`: units are held, locked or paid, or it is in a draw that has not ended."
          content:
            application/problem+json:
              schema: { $ref: "#/components/schemas/Problem" }
        "501": { $ref: "#/components/responses/NotImplemented" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/admin/stock/{sku}:
    put:
      operationId: countStock
      tags: [Products]
      summary: Record a stock count
      description: >-
        A count is always believed. A lower one takes from `available`, then releases the newest holds.
      parameters:
        - $ref: "#/components/parameters/SKU"
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/StockCount" }
      responses:
        "200":
          description: The product.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Product" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "404": { $ref: "#/components/responses/NotFound" }
        "409":
          description: "`stock_changed`: `expected_on_hand` differs. `too_many_locations`."
          content:
            application/problem+json:
              schema: { $ref: "#/components/schemas/Problem" }
        "501": { $ref: "#/components/responses/NotImplemented" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/admin/stock-counts:
    post:
      operationId: countStocks
      tags: [Products]
      summary: Record up to 10,000 counts
      description: >-
        A count that cannot be applied is listed in `conflicts`, and stops no other. A product's counts are applied
        together. The body may be 8 MiB.
      parameters:
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/StockCounts" }
      responses:
        "200":
          description: What became of the counts.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/CountsResult" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "501": { $ref: "#/components/responses/NotImplemented" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/admin/stock/{sku}/locations/{location}:
    delete:
      operationId: deleteLocation
      tags: [Products]
      summary: Take an empty location off a product's list
      parameters:
        - $ref: "#/components/parameters/SKU"
        - { name: location, in: path, required: true, schema: { $ref: "#/components/schemas/Name" } }
      responses:
        "200":
          description: The product, also if it had no such location.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Product" }
        "404": { $ref: "#/components/responses/NotFound" }
        "409":
          description: "`location_in_use`: units are there."
          content:
            application/problem+json:
              schema: { $ref: "#/components/schemas/Problem" }
        "501": { $ref: "#/components/responses/NotImplemented" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/admin/stock/{sku}/adjustments:
    post:
      operationId: adjustStock
      tags: [Products]
      summary: Add or remove units
      parameters:
        - $ref: "#/components/parameters/SKU"
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/StockAdjustment" }
      responses:
        "200":
          description: The product.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Product" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "404": { $ref: "#/components/responses/NotFound" }
        "409":
          description: "`insufficient_stock`: it would take units that are not there, or that orders need."
          content:
            application/problem+json:
              schema: { $ref: "#/components/schemas/Problem" }
        "422": { $ref: "#/components/responses/KeyReused" }
        "501": { $ref: "#/components/responses/NotImplemented" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/admin/imports:
    post:
      operationId: importProducts
      tags: [Products]
      summary: Import products and counts from CSV or a workbook
      description: >-
        Columns: `sku`, `name`, `unit_price`, `on_hand` and the optional product fields, or those of a shop
        platform's export. The whole file is checked before anything changes. Send
        `Accept: application/x-ndjson` for progress.
      parameters:
        - { name: dry_run, in: query, schema: { type: boolean }, description: "Report what would change, and change nothing." }
        - { name: encoding, in: query, schema: { type: string }, description: "The file's encoding, such as Shift_JIS. The default is UTF-8." }
        - { name: skip_invalid, in: query, schema: { type: boolean }, description: "Import the rows that pass, and list the others in `warnings`." }
        - name: column
          in: query
          schema: { type: array, items: { type: string } }
          description: "Which heading is which column, as in `sku=Article`. With no heading, the column is not imported."
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        required: true
        content:
          text/csv:
            schema: { type: string }
          application/vnd.openxmlformats-officedocument.spreadsheetml.sheet:
            schema: { type: string, format: binary }
      responses:
        "200":
          description: The result, or with that `Accept` header one `ImportProgress` a line.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/ImportResult" }
            application/x-ndjson:
              schema: { type: string }
        "400":
          description: "`invalid_import`, with each fault and its line on a line of `detail`, up to 1,000."
          content:
            application/problem+json:
              schema: { $ref: "#/components/schemas/Problem" }
        "422": { $ref: "#/components/responses/KeyReused" }
        "501": { $ref: "#/components/responses/NotImplemented" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/admin/export:
    get:
      operationId: exportProducts
      tags: [Products]
      summary: Export the catalogue as CSV
      responses:
        "200":
          description: A file that the import accepts.
          content:
            text/csv:
              schema: { type: string }
        "501": { $ref: "#/components/responses/NotImplemented" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/admin/orders:
    post:
      operationId: createStaffOrder
      tags: [Orders]
      summary: Make an order for a user
      description: >-
        It takes available units, all or none, and leaves the user's cart alone. The order is unpaid.
      parameters:
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/StaffOrder" }
      responses:
        "201": { $ref: "#/components/responses/ChangedOrder" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "404": { $ref: "#/components/responses/NotFound" }
        "409":
          description: "`insufficient_stock`, `limit_exceeded` or `not_on_sale`."
          content:
            application/problem+json:
              schema: { $ref: "#/components/schemas/Problem" }
        "422": { $ref: "#/components/responses/KeyReused" }
        "501": { $ref: "#/components/responses/NotImplemented" }
        default: { $ref: "#/components/responses/Problem" }
    get:
      operationId: listOrders
      tags: [Orders]
      summary: List orders
      parameters:
        - { name: user_id, in: query, schema: { type: string }, description: "Only this user's orders." }
        - { name: status, in: query, schema: { $ref: "#/components/schemas/OrderStatus" }, description: "Only orders in this status." }
        - { name: reference, in: query, schema: { type: string }, description: "Only orders with this reference." }
        - { name: updated_since, in: query, schema: { $ref: "#/components/schemas/Time" }, description: "Only orders changed since then." }
        - name: q
          in: query
          schema: { type: string }
          description: Only orders with this ID, last six characters of an ID, reference, or `details` of a payment, refused or not.
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/After"
      responses:
        "200":
          description: By update time; oldest first with `updated_since`, otherwise newest first.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/OrderPage" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "501": { $ref: "#/components/responses/NotImplemented" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/admin/orders/export:
    get:
      operationId: exportOrders
      tags: [Orders]
      summary: Export orders as CSV
      parameters:
        - { name: user_id, in: query, schema: { type: string }, description: "Only this user's orders." }
        - { name: status, in: query, schema: { $ref: "#/components/schemas/OrderStatus" }, description: "Only orders in this status." }
        - { name: reference, in: query, schema: { type: string }, description: "Only orders with this reference." }
        - { name: updated_since, in: query, schema: { $ref: "#/components/schemas/Time" }, description: "Only orders changed since then." }
        - name: q
          in: query
          schema: { type: string }
          description: Only orders with this ID, last six characters of an ID, reference, or `details` of a payment, refused or not.
      responses:
        "200":
          description: A row for each item, oldest order first.
          content:
            text/csv:
              schema: { type: string }
        "400": { $ref: "#/components/responses/BadRequest" }
        "501": { $ref: "#/components/responses/NotImplemented" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/draws/{id}:
    get:
      operationId: getDraw
      tags: [Draws]
      summary: Read a draw
      parameters:
        - $ref: "#/components/parameters/DrawID"
      responses:
        "200":
          description: The draw.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Draw" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "404": { $ref: "#/components/responses/NotFound" }
        "501": { $ref: "#/components/responses/NotImplemented" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/draws/{id}/entries:
    post:
      operationId: enterDraw
      tags: [Draws]
      summary: Enter a user for one unit
      description: >-
        Safe to repeat. Before the draw, entering again changes the choices and nothing else. A later entry joins
        the back of the line. Blocks and the user's rate limit apply.
      parameters:
        - $ref: "#/components/parameters/DrawID"
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/NewEntry" }
      responses:
        "200":
          description: The entry, which is stored.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Entry" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "404": { $ref: "#/components/responses/NotFound" }
        "409":
          description: "`draw_not_open` before `opens_at` and after the end, or `draw_full` at 2,000,000 entries."
          content:
            application/problem+json:
              schema: { $ref: "#/components/schemas/Problem" }
        "429": { $ref: "#/components/responses/RateLimited" }
        "501": { $ref: "#/components/responses/NotImplemented" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/draws/{id}/entries/{user_id}:
    get:
      operationId: getEntry
      tags: [Draws]
      summary: Read a user's entry
      parameters:
        - $ref: "#/components/parameters/DrawID"
        - $ref: "#/components/parameters/UserID"
      responses:
        "200":
          description: The entry.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Entry" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "404": { $ref: "#/components/responses/NotFound" }
        "501": { $ref: "#/components/responses/NotImplemented" }
        default: { $ref: "#/components/responses/Problem" }
    delete:
      operationId: withdrawEntry
      tags: [Draws]
      summary: Withdraw a user's entry
      description: >-
        A winner gives the unit to the line, if it is still in the cart.
      parameters:
        - $ref: "#/components/parameters/DrawID"
        - $ref: "#/components/parameters/UserID"
      responses:
        "200":
          description: The entry.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Entry" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "404": { $ref: "#/components/responses/NotFound" }
        "501": { $ref: "#/components/responses/NotImplemented" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/admin/draws:
    get:
      operationId: listDraws
      tags: [Draws]
      summary: List the draws
      parameters:
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/After"
      responses:
        "200":
          description: By ID.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/DrawPage" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "501": { $ref: "#/components/responses/NotImplemented" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/admin/draws/{id}:
    put:
      operationId: putDraw
      tags: [Draws]
      summary: Make a draw, or replace its settings
      description: >-
        The seed is fixed when the draw is made. From then on only the draw can take its products.
      parameters:
        - $ref: "#/components/parameters/DrawID"
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/DrawSettings" }
      responses:
        "200":
          description: The draw.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Draw" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "404": { $ref: "#/components/responses/NotFound" }
        "409":
          description: "`draw_fixed`: with entries, or once drawn, only `ends_at` and `hold_seconds` can change. `product_in_use`: a SKU is in another draw."
          content:
            application/problem+json:
              schema: { $ref: "#/components/schemas/Problem" }
        "501": { $ref: "#/components/responses/NotImplemented" }
        default: { $ref: "#/components/responses/Problem" }
    delete:
      operationId: endDraw
      tags: [Draws]
      summary: End a draw now
      description: >-
        Before `draws_at` this calls it off. A draw that is being drawn is finished first. Winners keep their holds.
      parameters:
        - $ref: "#/components/parameters/DrawID"
      responses:
        "200":
          description: The draw.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Draw" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "404": { $ref: "#/components/responses/NotFound" }
        "501": { $ref: "#/components/responses/NotImplemented" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/admin/draws/{id}/entries:
    get:
      operationId: listEntries
      tags: [Draws]
      summary: List a draw's entries
      parameters:
        - $ref: "#/components/parameters/DrawID"
        - { name: status, in: query, schema: { $ref: "#/components/schemas/EntryStatus" } }
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/After"
      responses:
        "200":
          description: In drawn order once it is drawn, and until then as they arrived.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/ListedEntryPage" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "404": { $ref: "#/components/responses/NotFound" }
        "501": { $ref: "#/components/responses/NotImplemented" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/admin/draws/{id}/summary:
    get:
      operationId: getDrawSummary
      tags: [Draws]
      summary: Count a draw's entries by status, product and source
      description: >-
        It reads every entry, which takes seconds for a million.
      parameters:
        - $ref: "#/components/parameters/DrawID"
      responses:
        "200":
          description: The counts.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/DrawSummary" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "404": { $ref: "#/components/responses/NotFound" }
        "501": { $ref: "#/components/responses/NotImplemented" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/admin/draws/{id}/disqualifications:
    post:
      operationId: disqualify
      tags: [Draws]
      summary: Disqualify a user or a source
      description: >-
        Holds that they won and have not ordered go to the line. A source's later entries are disqualified too.
        Safe to repeat.
      parameters:
        - $ref: "#/components/parameters/DrawID"
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/Disqualification" }
      responses:
        "200":
          description: How many entries the user or source has.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/DisqualificationResult" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "404": { $ref: "#/components/responses/NotFound" }
        "409":
          description: "`draw_full`: 1,000 sources are disqualified already."
          content:
            application/problem+json:
              schema: { $ref: "#/components/schemas/Problem" }
        "501": { $ref: "#/components/responses/NotImplemented" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/admin/events:
    get:
      operationId: listEvents
      tags: [Events]
      summary: Follow the event feed
      parameters:
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/After"
        - $ref: "#/components/parameters/Wait"
        - { name: type, in: query, schema: { type: array, items: { $ref: "#/components/schemas/EventType" } }, description: "Only events of these types." }
        - { name: sku, in: query, schema: { type: string }, description: "Only events of this product." }
        - { name: user_id, in: query, schema: { type: string }, description: "Only events of this user." }
        - { name: order_id, in: query, schema: { type: string }, description: "Only events of this order." }
        - { name: newest, in: query, schema: { type: boolean }, description: "List newest first." }
      responses:
        "200":
          description: Oldest first. `next` is always there, to ask for what comes later; a filtered page may be empty.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/EventPage" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "501": { $ref: "#/components/responses/NotImplemented" }
        "410":
          description: "`cursor_expired`: the events after the cursor are no longer kept, or the cursor names no event, as after a restore."
          content:
            application/problem+json:
              schema: { $ref: "#/components/schemas/Problem" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/admin/webhooks:
    get:
      operationId: listWebhooks
      tags: [Events]
      summary: See how each webhook is doing
      responses:
        "200":
          description: One for each `--webhook-url`, in its order. Each is sent a `WebhookBatch`.
          content:
            application/json:
              schema:
                type: object
                required: [items]
                properties:
                  items: { type: array, items: { $ref: "#/components/schemas/Webhook" } }
        "501": { $ref: "#/components/responses/NotImplemented" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/admin/webhooks/{id}/cursor:
    put:
      operationId: rewindWebhook
      tags: [Events]
      summary: Make a webhook go on from an earlier or a later point
      parameters:
        - { name: id, in: path, required: true, schema: { type: string } }
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/WebhookRewind" }
      responses:
        "200":
          description: The webhook.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Webhook" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "404": { $ref: "#/components/responses/NotFound" }
        "410":
          description: "`cursor_expired`: the feed does not have `after`."
          content:
            application/problem+json:
              schema: { $ref: "#/components/schemas/Problem" }
        "501": { $ref: "#/components/responses/NotImplemented" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/admin/audit:
    get:
      operationId: audit
      tags: [Operations]
      summary: Recompute the stock from carts and orders
      responses:
        "200":
          description: Any difference found.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Audit" }
        "501": { $ref: "#/components/responses/NotImplemented" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/admin/capacity:
    get:
      operationId: getCapacity
      tags: [Operations]
      summary: Read the backend's caps and load
      responses:
        "200":
          description: Summed over instances.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Capacity" }
        default: { $ref: "#/components/responses/Problem" }
    put:
      operationId: setCapacity
      tags: [Operations]
      summary: Change a cap, or pause a lane
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/CapacityUpdate" }
      responses:
        "200":
          description: The caps now in force.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Capacity" }
        "400": { $ref: "#/components/responses/BadRequest" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/admin/live:
    get:
      operationId: getLive
      tags: [Operations]
      summary: The last two minutes, by the second
      responses:
        "200":
          description: Summed over instances, from memory.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Live" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/admin/parked:
    get:
      operationId: listParked
      tags: [Operations]
      summary: List records that a worker could not process
      parameters:
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/After"
      responses:
        "200":
          description: Newest first.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/ParkedPage" }
        "400": { $ref: "#/components/responses/BadRequest" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/admin/parked/{id}:
    delete:
      operationId: deleteParked
      tags: [Operations]
      summary: Discard a parked record
      parameters:
        - $ref: "#/components/parameters/ID"
      responses:
        "204":
          description: Done, or there was nothing to remove.
        default: { $ref: "#/components/responses/Problem" }

  /v1/admin/parked/{id}/replay:
    post:
      operationId: replayParked
      tags: [Operations]
      summary: Queue a parked record again
      description: >-
        Safe to repeat. A request that is final by now stays as it is, and one past its deadline times out.
      parameters:
        - $ref: "#/components/parameters/ID"
        - $ref: "#/components/parameters/IdempotencyKey"
      responses:
        "200":
          description: The record, with `replayed_at`.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Parked" }
        "404": { $ref: "#/components/responses/NotFound" }
        "409":
          description: "`unreadable_record`: this release cannot read it, or it was truncated."
          content:
            application/problem+json:
              schema: { $ref: "#/components/schemas/Problem" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/admin/hot-products:
    get:
      operationId: listHotProducts
      tags: [Traffic]
      summary: List hot products
      parameters:
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/After"
      responses:
        "200":
          description: By SKU.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/HotProductPage" }
        "400": { $ref: "#/components/responses/BadRequest" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/admin/hot-products/{sku}:
    put:
      operationId: markHot
      tags: [Traffic]
      summary: Mark a product hot until it is unmarked
      parameters:
        - $ref: "#/components/parameters/SKU"
      responses:
        "200":
          description: The mark.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/HotProduct" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "409":
          description: "`too_many_marks`."
          content:
            application/problem+json:
              schema: { $ref: "#/components/schemas/Problem" }
        default: { $ref: "#/components/responses/Problem" }
    delete:
      operationId: unmarkHot
      tags: [Traffic]
      summary: Remove a product's marks
      description: >-
        A product that is still over the threshold becomes hot again by itself.
      parameters:
        - $ref: "#/components/parameters/SKU"
      responses:
        "204":
          description: Done, or there was nothing to remove.
        default: { $ref: "#/components/responses/Problem" }

  /v1/admin/top-products:
    get:
      operationId: listTopProducts
      tags: [Traffic]
      summary: List the most requested products
      parameters:
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/After"
      responses:
        "200":
          description: Busiest first.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/TopProductPage" }
        "400": { $ref: "#/components/responses/BadRequest" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/admin/sources:
    get:
      operationId: listSources
      tags: [Traffic]
      summary: List the busiest sources
      parameters:
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/After"
      responses:
        "200":
          description: Suspected bots first, then busiest first.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/SourcePage" }
        "400": { $ref: "#/components/responses/BadRequest" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/admin/sources/{source}/requests:
    get:
      operationId: listSourceRequests
      tags: [Traffic]
      summary: List a source's recent accepted requests
      parameters:
        - $ref: "#/components/parameters/Source"
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/After"
      responses:
        "200":
          description: Newest first, among the latest 1,000. It may lag, and may thin out a very busy source.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/CartRequestPage" }
        "400": { $ref: "#/components/responses/BadRequest" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/admin/blocks:
    get:
      operationId: listBlocks
      tags: [Traffic]
      summary: List blocked sources
      parameters:
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/After"
      responses:
        "200":
          description: By source.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/BlockPage" }
        "400": { $ref: "#/components/responses/BadRequest" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/admin/blocks/{source}:
    put:
      operationId: blockSource
      tags: [Traffic]
      summary: Block a source
      description: >-
        In force at once on this instance, and within 2 s on the others.
      parameters:
        - $ref: "#/components/parameters/Source"
      requestBody:
        required: false
        content:
          application/json:
            schema: { $ref: "#/components/schemas/NewBlock" }
      responses:
        "200":
          description: The block.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Block" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "409":
          description: "`too_many_marks`."
          content:
            application/problem+json:
              schema: { $ref: "#/components/schemas/Problem" }
        default: { $ref: "#/components/responses/Problem" }
    delete:
      operationId: unblockSource
      tags: [Traffic]
      summary: Lift a block
      description: >-
        While automatic blocking is on, it then leaves the source alone for an hour.
      parameters:
        - $ref: "#/components/parameters/Source"
      responses:
        "204":
          description: Done, or there was nothing to remove.
        default: { $ref: "#/components/responses/Problem" }

  /v1/admin/auto-block/exemptions:
    get:
      operationId: listExemptions
      tags: [Traffic]
      summary: List the sources that automatic blocking leaves alone
      description: Those that were unblocked in the last hour, while automatic blocking was on.
      parameters:
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/After"
      responses:
        "200":
          description: By source.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/ExemptionPage" }
        "400": { $ref: "#/components/responses/BadRequest" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/admin/auto-block:
    get:
      operationId: getAutoBlock
      tags: [Traffic]
      summary: Read the automatic blocking switch
      responses:
        "200":
          description: The setting in force.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/AutoBlock" }
        default: { $ref: "#/components/responses/Problem" }
    put:
      operationId: setAutoBlock
      tags: [Traffic]
      summary: Turn automatic blocking on or off
      description: >-
        Overrides `--auto-block` on every instance, and survives a restart.
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/AutoBlock" }
      responses:
        "200":
          description: The setting in force.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/AutoBlock" }
        "400": { $ref: "#/components/responses/BadRequest" }
        default: { $ref: "#/components/responses/Problem" }
    delete:
      operationId: resetAutoBlock
      tags: [Traffic]
      summary: Return automatic blocking to its flag
      responses:
        "200":
          description: The setting in force.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/AutoBlock" }
        default: { $ref: "#/components/responses/Problem" }

  /healthz:
    get:
      operationId: getHealth
      tags: [Service]
      summary: The process is up
      security: []
      responses:
        "200":
          description: It is.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Health" }
        default: { $ref: "#/components/responses/Problem" }

  /readyz:
    get:
      operationId: getReadiness
      tags: [Service]
      summary: The process and what it depends on can serve
      security: []
      responses:
        "200":
          description: They can.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Health" }
        "503":
          description: "`not_ready`, saying which part is not."
          content:
            application/problem+json:
              schema: { $ref: "#/components/schemas/Problem" }
        default: { $ref: "#/components/responses/Problem" }

  /openapi.yaml:
    get:
      operationId: getOpenAPI
      tags: [Service]
      summary: This document
      security: []
      responses:
        "200":
          description: OpenAPI 3.0.
          content:
            application/yaml:
              schema: { type: object }
        default: { $ref: "#/components/responses/Problem" }

components:
  securitySchemes:
    bearer: { type: http, scheme: bearer }

  parameters:
    ID: { name: id, in: path, required: true, schema: { type: string } }
    DrawID: { name: id, in: path, required: true, schema: { $ref: "#/components/schemas/Name" } }
    SKU: { name: sku, in: path, required: true, schema: { $ref: "#/components/schemas/Name" } }
    UserID: { name: user_id, in: path, required: true, schema: { $ref: "#/components/schemas/Name" } }
    Source: { name: source, in: path, required: true, schema: { $ref: "#/components/schemas/Name" } }
    Limit: { name: limit, in: query, schema: { type: integer, minimum: 1, maximum: 1000, default: 100 } }
    After: { name: after, in: query, schema: { type: string }, description: The previous page's `next`. }
    Wait:
      name: wait
      in: query
      description: Hold the call for up to this long, at most 30s, until there is a final status or an event.
      schema: { $ref: "#/components/schemas/Duration" }
    IdempotencyKey:
      name: Idempotency-Key
      in: header
      description: >-
        Up to 255 bytes, scoped to the user or SKU acted on, and kept at least 24 h. The same key and body give
        the first call's request or result.
      schema: { type: string, maxLength: 255 }
    IdempotencyRetry:
      name: Idempotency-Retry
      in: header
      description: Send `true` after a 500 or a lost answer. It skips the early answer, as the first attempt may be on its way.
      schema: { type: boolean }

  headers:
    Location: { description: Where to read the request. There whenever it has an `id`., schema: { type: string } }
    RetryAfter: { description: Seconds to wait before asking again., schema: { type: integer, minimum: 1 } }

  responses:
    Final:
      description: The final result.
      headers:
        Location: { $ref: "#/components/headers/Location" }
      content:
        application/json:
          schema: { $ref: "#/components/schemas/CartRequest" }
    Batch:
      description: >-
        A result for each entry, once all are final or `wait` is over. With `Accept: application/x-ndjson` they come
        as they become final, one `BatchAnswer` a line.
      content:
        application/json:
          schema: { $ref: "#/components/schemas/BatchAnswer" }
        application/x-ndjson:
          schema: { type: string }
    Pending:
      description: Accepted, and not final yet.
      headers:
        Location: { $ref: "#/components/headers/Location" }
        Retry-After: { $ref: "#/components/headers/RetryAfter" }
      content:
        application/json:
          schema: { $ref: "#/components/schemas/CartRequest" }
    Current:
      description: The status now, with `Retry-After` while it is not final.
      headers:
        Retry-After: { $ref: "#/components/headers/RetryAfter" }
      content:
        application/json:
          schema: { $ref: "#/components/schemas/CartRequest" }
    ChangedOrder:
      description: The order as the call left it.
      content:
        application/json:
          schema: { $ref: "#/components/schemas/Order" }
    BadRequest:
      description: "`invalid_request`: `detail` names the field and the cause."
      content:
        application/problem+json:
          schema: { $ref: "#/components/schemas/Problem" }
    Forbidden:
      description: "`blocked`: the source is blocked."
      content:
        application/problem+json:
          schema: { $ref: "#/components/schemas/Problem" }
    NotFound:
      description: "`not_found`."
      content:
        application/problem+json:
          schema: { $ref: "#/components/schemas/Problem" }
    KeyReused:
      description: "`idempotency_key_reused`: the key was first used with another body."
      content:
        application/problem+json:
          schema: { $ref: "#/components/schemas/Problem" }
    RateLimited:
      description: "`rate_limited`: the user made too many new requests in the last minute."
      headers:
        Retry-After: { $ref: "#/components/headers/RetryAfter" }
      content:
        application/problem+json:
          schema: { $ref: "#/components/schemas/Problem" }
    NotImplemented:
      description: "`not_implemented`: a shop's own procedure keeps the inventory."
      content:
        application/problem+json:
          schema: { $ref: "#/components/schemas/Problem" }
    Overloaded:
      description: "`overloaded`: it could not have been decided in time, and was not accepted."
      headers:
        Retry-After: { $ref: "#/components/headers/RetryAfter" }
      content:
        application/problem+json:
          schema: { $ref: "#/components/schemas/Problem" }
    Problem:
      description: "Any other problem, such as 401 `unauthorized`, 403 `forbidden`, 413 `body_too_large`, 500 `internal_error`, 502 `backend_unavailable` or 503 `overloaded`."
      content:
        application/problem+json:
          schema: { $ref: "#/components/schemas/Problem" }

  schemas:
    Name:
      description: >-
        A SKU, user ID, source or limit group. Case-sensitive, 1 to 128 bytes, no control characters. A new SKU or limit
        group cannot start or end with a space or an invisible character.
      type: string
      minLength: 1
      maxLength: 128
    Quantity: { type: integer, minimum: 1, maximum: 1000000 }
    Count: { type: integer, format: int64, minimum: 0 }
    Price: { type: string, pattern: '^[0-9]+(\.[0-9]{1,4})?$', example: "19.90" }
    Time: { type: string, format: date-time }
    Duration: { type: string, description: "Numbers with units, such as 250ms, 5s or 1h30m.", example: 5s }
    Cursor: { type: string, description: Pass it as `after` for the next page. Absent on the last. }
    Lane: { type: string, enum: [hot, normal] }
    Health:
      type: object
      required: [status]
      properties:
        status: { type: string, enum: [ok] }
    Problem:
      description: An RFC 9457 problem document.
      type: object
      required: [status, code, detail]
      properties:
        type: { type: string }
        title: { type: string }
        status: { type: integer }
        detail: { type: string }
        code:
          type: string
          enum:
            - invalid_request
            - invalid_import
            - unauthorized
            - forbidden
            - blocked
            - not_found
            - method_not_allowed
            - cart_changed
            - cart_empty
            - limit_exceeded
            - not_on_sale
            - cart_full
            - invalid_quantity
            - order_cancelled
            - status_changed
            - invalid_transition
            - stock_changed
            - insufficient_stock
            - product_in_use
            - draw_not_open
            - draw_fixed
            - draw_full
            - draw_only
            - too_many_marks
            - unreadable_record
            - cursor_expired
            - body_too_large
            - idempotency_key_reused
            - rate_limited
            - internal_error
            - not_implemented
            - backend_unavailable
            - overloaded
            - not_ready

    Item:
      type: object
      additionalProperties: false
      required: [sku, quantity]
      properties:
        sku: { $ref: "#/components/schemas/Name" }
        quantity: { $ref: "#/components/schemas/Quantity" }
    NewCartRequest:
      description: Items that repeat a SKU are summed. `source` is where the shopper came from, and defaults to the user ID.
      type: object
      additionalProperties: false
      required: [user_id, items]
      properties:
        user_id: { $ref: "#/components/schemas/Name" }
        items: { type: array, minItems: 1, maxItems: 1000, items: { $ref: "#/components/schemas/Item" } }
        replaces:
          description: Held units to give up only if the request succeeds. They do not count against a limit. `cart_changed` if they are not held.
          type: array
          maxItems: 1000
          items: { $ref: "#/components/schemas/Item" }
        source: { $ref: "#/components/schemas/Name" }
    CartRequest:
      description: An early answer has only `status`, `reason`, `sku`, `may_return`, `draw_id` and `lane`.
      type: object
      required: [status, lane]
      properties:
        id: { type: string }
        status:
          description: The last three are final. Only `succeeded` holds anything.
          type: string
          enum: [is_queuing, is_requested, succeeded, rejected, timed_out]
        reason:
          type: string
          enum: [sold_out, limit_exceeded, not_on_sale, unknown_sku, cart_full, cart_changed, draw_only, failed]
        sku: { type: string, description: The item that caused the rejection. }
        draw_id: { type: string, description: "With `draw_only`: the draw that keeps the product." }
        may_return: { type: boolean, description: "With `sold_out`: units are in other carts or unpaid orders." }
        lane: { $ref: "#/components/schemas/Lane" }
        user_id: { $ref: "#/components/schemas/Name" }
        source: { $ref: "#/components/schemas/Name" }
        accepted_at: { $ref: "#/components/schemas/Time" }
        timed_out_at: { $ref: "#/components/schemas/Time" }
        estimated_wait_ms: { type: integer, minimum: 0, description: While the status is not final. }
    BatchEntry:
      description: A `NewCartRequest`, with the headers that it would have alone.
      type: object
      additionalProperties: false
      required: [user_id, items]
      properties:
        user_id: { $ref: "#/components/schemas/Name" }
        items: { type: array, minItems: 1, maxItems: 1000, items: { $ref: "#/components/schemas/Item" } }
        replaces: { type: array, maxItems: 1000, items: { $ref: "#/components/schemas/Item" } }
        source: { $ref: "#/components/schemas/Name" }
        idempotency_key: { type: string, maxLength: 255 }
        idempotency_retry: { type: boolean }
    BatchAnswer:
      type: object
      required: [results]
      properties:
        indexes: { type: array, items: { type: integer }, description: "In a line: which entry each result is for, from 0. A lone result is for them all." }
        ids:
          description: In a line whose entries share a result, the ID of each. That result then lacks `id`, `user_id` and `source`.
          type: array
          items: { type: string }
        results: { type: array, items: { $ref: "#/components/schemas/BatchResult" } }
    BatchResult:
      description: The answer that an entry would have had alone, with either `request` or `problem`.
      type: object
      required: [status_code]
      properties:
        status_code: { type: integer }
        request: { $ref: "#/components/schemas/CartRequest" }
        problem: { $ref: "#/components/schemas/Problem" }
        retry_after: { type: integer, minimum: 1, description: Seconds to wait before asking again. }
    CartRequestPage:
      type: object
      required: [items]
      properties:
        items: { type: array, items: { $ref: "#/components/schemas/CartRequest" } }
        next: { $ref: "#/components/schemas/Cursor" }

    Product:
      type: object
      required: [sku, name, unit_price, stock]
      properties:
        sku: { $ref: "#/components/schemas/Name" }
        name: { type: string }
        unit_price: { $ref: "#/components/schemas/Price" }
        per_user_limit: { $ref: "#/components/schemas/Quantity" }
        limit_group: { $ref: "#/components/schemas/Name" }
        hold_seconds: { type: integer, minimum: 1 }
        draw_id: { type: string, description: The unfinished draw that it is in. }
        draw_only: { type: boolean, description: Present and true while only that draw can take a unit. }
        withdrawn: { type: boolean, description: Present and true while the product is off sale. }
        sale_starts_at: { $ref: "#/components/schemas/Time" }
        sale_ends_at: { $ref: "#/components/schemas/Time" }
        stock: { $ref: "#/components/schemas/Stock" }
        price_changes: { type: integer, format: int64, description: How often `unit_price` has changed. }
    Stock:
      description: on_hand + shortfall = available + held + locked + paid
      type: object
      required: [on_hand, available, held, locked, paid, shortfall]
      properties:
        on_hand: { $ref: "#/components/schemas/Count" }
        available: { $ref: "#/components/schemas/Count" }
        held: { $ref: "#/components/schemas/Count" }
        locked: { $ref: "#/components/schemas/Count" }
        paid: { $ref: "#/components/schemas/Count" }
        shortfall: { $ref: "#/components/schemas/Count" }
        locations:
          description: The units on hand by location, which sum to `on_hand`. Left out until a call names one.
          type: object
          additionalProperties: { $ref: "#/components/schemas/Count" }
    ProductPage:
      type: object
      required: [items]
      properties:
        items: { type: array, items: { $ref: "#/components/schemas/Product" } }
        next: { $ref: "#/components/schemas/Cursor" }
    ProductUpdate:
      description: A field left out stays as it is, and `null` clears it. A new product needs `name` and `unit_price`.
      type: object
      additionalProperties: false
      properties:
        name: { type: string, minLength: 1, maxLength: 512 }
        unit_price: { $ref: "#/components/schemas/Price" }
        per_user_limit:
          description: Counts the cart and every ordered unit that is not cancelled or returned, over all SKUs of the `limit_group`.
          type: integer
          minimum: 1
          maximum: 1000000
          nullable: true
        limit_group: { type: string, minLength: 1, maxLength: 128, nullable: true }
        hold_seconds: { type: integer, minimum: 1, maximum: 2592000, nullable: true }
        withdrawn: { type: boolean, nullable: true, description: "True releases the product's holds, and requests are `not_on_sale`. Orders stay." }
        sale_starts_at: { type: string, format: date-time, nullable: true }
        sale_ends_at: { type: string, format: date-time, nullable: true }
    StockCount:
      type: object
      additionalProperties: false
      required: [on_hand]
      properties:
        on_hand: { type: integer, format: int64, minimum: 0, maximum: 1000000000000 }
        expected_on_hand: { $ref: "#/components/schemas/Count" }
        location: { $ref: "#/components/schemas/Location" }
        reason: { type: string }
    Location:
      description: >-
        A place where stock is kept, in any letter case. The first that a product is given takes its stock so far.
        A count, an adjustment or a restocked return needs it if the product has several.
      type: string
      maxLength: 128
    StockCounts:
      type: object
      additionalProperties: false
      required: [counts]
      properties:
        counts:
          description: One for a product, or one for each of its locations.
          type: array
          minItems: 1
          maxItems: 10000
          items:
            type: object
            additionalProperties: false
            required: [sku, on_hand]
            properties:
              sku: { $ref: "#/components/schemas/Name" }
              location: { $ref: "#/components/schemas/Location" }
              on_hand: { type: integer, format: int64, minimum: 0, maximum: 1000000000000 }
              expected_on_hand: { $ref: "#/components/schemas/Count" }
        reason: { type: string }
    CountsResult:
      type: object
      required: [applied, conflicts]
      properties:
        applied: { $ref: "#/components/schemas/Count" }
        conflicts:
          description: In the order of the counts.
          type: array
          items:
            type: object
            required: [sku, on_hand, code, detail]
            properties:
              sku: { $ref: "#/components/schemas/Name" }
              location: { $ref: "#/components/schemas/Location" }
              on_hand: { type: integer, format: int64, description: What the location has now. }
              code: { type: string, description: "What the count would have got alone: `stock_changed`, `not_found`, `too_many_locations` or `invalid_request`." }
              detail: { type: string }
    StockAdjustment:
      type: object
      additionalProperties: false
      required: [delta]
      properties:
        delta: { type: integer, format: int64 }
        location: { $ref: "#/components/schemas/Location" }
        reason: { type: string }
    Availability:
      type: object
      required: [sku, available]
      properties:
        sku: { $ref: "#/components/schemas/Name" }
        available: { $ref: "#/components/schemas/Count" }
        draw_id: { type: string, description: Present while only this draw can take a unit. }
        may_return: { type: boolean, description: Units are in carts or unpaid orders. Left out when false. }
        sale_starts_at: { type: string, format: date-time }
        sale_ends_at: { type: string, format: date-time }
        withdrawn: { type: boolean }
    AvailabilityList:
      type: object
      required: [items]
      properties:
        items: { type: array, items: { $ref: "#/components/schemas/Availability" } }
    ImportResult:
      type: object
      required: [warnings, rows, created, updated, unchanged, skipped, invalid, dry_run]
      properties:
        warnings:
          description: For a person to read. Unused columns, released holds, skipped faults and doubtful cells, in that order.
          type: array
          items: { type: string }
        layout: { type: string, description: "The platform whose export the file was taken for." }
        rows: { $ref: "#/components/schemas/Count" }
        created: { $ref: "#/components/schemas/Count" }
        updated: { $ref: "#/components/schemas/Count" }
        unchanged: { $ref: "#/components/schemas/Count" }
        skipped: { type: integer, minimum: 0, description: "Rows that are not imported. `rows` does not count them." }
        invalid: { type: integer, minimum: 0, description: "The skipped rows that have a fault." }
        dry_run: { type: boolean }
        ignored_columns: { type: array, items: { type: string } }
        changes:
          description: In a dry run. Those to existing products come first.
          type: array
          maxItems: 1000
          items: { $ref: "#/components/schemas/ImportChange" }
        changes_omitted: { $ref: "#/components/schemas/Count" }
    ImportChange:
      description: One value, written as in an export. It is empty when not set.
      type: object
      required: [sku, field, from, to]
      properties:
        sku: { type: string }
        field: { type: string }
        location: { type: string }
        from: { type: string }
        to: { type: string }
    ImportProgress:
      description: Every line has `done` and `total` but the last, which has `result` or `problem`.
      type: object
      properties:
        done: { $ref: "#/components/schemas/Count" }
        total: { $ref: "#/components/schemas/Count" }
        result: { $ref: "#/components/schemas/ImportResult" }
        problem: { $ref: "#/components/schemas/Problem" }

    Cart:
      type: object
      required: [user_id, version, total, items, lost]
      properties:
        user_id: { $ref: "#/components/schemas/Name" }
        version: { type: integer, format: int64, description: Grows whenever the cart or one of its prices changes. }
        total: { $ref: "#/components/schemas/Price" }
        items: { type: array, items: { $ref: "#/components/schemas/CartLine" } }
        lost: { type: array, items: { $ref: "#/components/schemas/LostLine" }, description: "What lapsed or was released in the last hour, oldest first." }
        released: { type: array, items: { $ref: "#/components/schemas/Item" }, description: "After a merge: the holds that passed a limit." }
        cancelled_orders: { type: array, items: { type: string }, description: "After a merge: the unpaid orders that passed a limit." }
        over_limit_orders: { type: array, items: { type: string }, description: "After a merge: the paid orders that pass a limit, which stay." }
    CartLine:
      type: object
      required: [sku, name, quantity, unit_price, added_at, expires_at]
      properties:
        sku: { $ref: "#/components/schemas/Name" }
        name: { type: string }
        quantity: { type: integer, minimum: 1 }
        unit_price: { $ref: "#/components/schemas/Price" }
        added_at: { $ref: "#/components/schemas/Time" }
        expires_at: { $ref: "#/components/schemas/Time" }
    LostLine:
      type: object
      required: [sku, quantity, at, reason]
      properties:
        sku: { $ref: "#/components/schemas/Name" }
        quantity: { type: integer, minimum: 1 }
        at: { $ref: "#/components/schemas/Time" }
        reason: { type: string, description: "`hold_expired`, or the `reason` of the `hold_released` event." }
    CartOrRequest:
      oneOf:
        - { $ref: "#/components/schemas/Cart" }
        - { $ref: "#/components/schemas/CartRequest" }
    QuantityChange:
      type: object
      additionalProperties: false
      required: [quantity]
      properties:
        quantity: { $ref: "#/components/schemas/Quantity" }
        source: { $ref: "#/components/schemas/Name" }
    Merge:
      type: object
      additionalProperties: false
      required: [from]
      properties:
        from: { $ref: "#/components/schemas/Name" }

    OrderStatus: { type: string, enum: [created, paid, shipped, delivered, cancelled] }
    NewOrder:
      description: "`pay_by` may be up to 30 days ahead. An order that is unpaid by then is cancelled."
      type: object
      additionalProperties: false
      required: [user_id]
      properties:
        user_id: { $ref: "#/components/schemas/Name" }
        cart_version: { type: integer, format: int64 }
        reference: { type: string }
        pay_by: { $ref: "#/components/schemas/Time" }
        items:
          description: The only held units to order; the others stay held. Without it the whole cart is ordered.
          type: array
          minItems: 1
          maxItems: 1000
          items: { $ref: "#/components/schemas/OrderItem" }
        currency: { $ref: "#/components/schemas/Currency" }
    Currency: { type: string, maxLength: 16, description: A label for an order's prices. Nothing is converted. }
    OrderItem:
      description: In a call, no `unit_price` means the catalogue's. A SKU may repeat at another price.
      type: object
      additionalProperties: false
      required: [sku, quantity]
      properties:
        sku: { $ref: "#/components/schemas/Name" }
        quantity: { $ref: "#/components/schemas/Quantity" }
        unit_price: { $ref: "#/components/schemas/Price" }
    StaffOrder:
      type: object
      additionalProperties: false
      required: [user_id, items]
      properties:
        user_id: { $ref: "#/components/schemas/Name" }
        items: { type: array, minItems: 1, maxItems: 1000, items: { $ref: "#/components/schemas/OrderItem" } }
        ignore: { type: array, items: { type: string, enum: [sale_window, limit] } }
        reference: { type: string }
        pay_by: { $ref: "#/components/schemas/Time" }
        currency: { $ref: "#/components/schemas/Currency" }
        details: { type: string }
    Order:
      description: "`total` leaves out the units of cancellations. The status `cancelled`, or a lapse, leaves it as it was."
      type: object
      required: [id, user_id, status, pay_by, total, created_at, updated_at, items, history]
      properties:
        id: { type: string }
        user_id: { $ref: "#/components/schemas/Name" }
        status: { $ref: "#/components/schemas/OrderStatus" }
        reference: { type: string }
        pay_by: { $ref: "#/components/schemas/Time" }
        total: { $ref: "#/components/schemas/Price" }
        currency: { $ref: "#/components/schemas/Currency" }
        created_at: { $ref: "#/components/schemas/Time" }
        updated_at: { $ref: "#/components/schemas/Time" }
        items: { type: array, items: { $ref: "#/components/schemas/OrderLine" } }
        history: { type: array, items: { $ref: "#/components/schemas/OrderStep" }, description: Newest first. }
    OrderLine:
      description: One SKU at one price. `quantity` stays what was ordered, and `returned` units are among the `shipped`.
      type: object
      required: [sku, name, quantity, unit_price, cancelled, shipped, returned]
      properties:
        sku: { $ref: "#/components/schemas/Name" }
        name: { type: string }
        quantity: { type: integer, minimum: 1 }
        unit_price: { $ref: "#/components/schemas/Price" }
        cancelled: { $ref: "#/components/schemas/Count" }
        shipped: { $ref: "#/components/schemas/Count" }
        returned: { $ref: "#/components/schemas/Count" }
    OrderStep:
      type: object
      required: [status, at]
      properties:
        status: { $ref: "#/components/schemas/OrderStatus" }
        at: { $ref: "#/components/schemas/Time" }
        details: { type: string }
        change: { $ref: "#/components/schemas/OrderChange" }
    OrderChange:
      description: What a step did, beyond setting the status.
      type: object
      required: [kind]
      properties:
        kind: { type: string, enum: [cancellation, shipment, return, exchange, update, return_to_cart, revival, staff_order] }
        items: { type: array, items: { $ref: "#/components/schemas/OrderItem" } }
        for_sku: { $ref: "#/components/schemas/Name" }
        location: { $ref: "#/components/schemas/Name" }
        restock: { type: boolean }
        pay_by: { $ref: "#/components/schemas/Time" }
        reference: { type: string }
    OrderPage:
      type: object
      required: [items]
      properties:
        items: { type: array, items: { $ref: "#/components/schemas/Order" } }
        next: { $ref: "#/components/schemas/Cursor" }
    StatusChange:
      type: object
      additionalProperties: false
      required: [status]
      properties:
        status: { $ref: "#/components/schemas/OrderStatus" }
        expected_status: { $ref: "#/components/schemas/OrderStatus" }
        details: { type: string }
        return_to_cart: { type: boolean, description: "With `cancelled`: makes an unpaid order's units holds again." }
        revive: { type: boolean, description: "With `paid`: takes the units again for an order that lapsed, if all are available and limits allow." }
    OrderUpdate:
      type: object
      additionalProperties: false
      properties:
        pay_by: { $ref: "#/components/schemas/Time" }
        reference: { type: string, nullable: true, description: "`null` clears it." }
        details: { type: string }
    Cancellation:
      type: object
      additionalProperties: false
      required: [items]
      properties:
        items: { type: array, minItems: 1, maxItems: 1000, items: { $ref: "#/components/schemas/Item" } }
        details: { type: string }
    Shipment:
      type: object
      additionalProperties: false
      required: [items]
      properties:
        items: { type: array, minItems: 1, maxItems: 1000, items: { $ref: "#/components/schemas/Item" } }
        location: { $ref: "#/components/schemas/Location" }
        details: { type: string }
    Return:
      type: object
      additionalProperties: false
      required: [items, restock]
      properties:
        items: { type: array, minItems: 1, maxItems: 1000, items: { $ref: "#/components/schemas/Item" } }
        restock: { type: boolean, description: Whether the units go on sale again. }
        location: { $ref: "#/components/schemas/Location" }
        details: { type: string }
    Exchange:
      type: object
      additionalProperties: false
      required: [sku, quantity, for_sku]
      properties:
        sku: { $ref: "#/components/schemas/Name" }
        quantity: { $ref: "#/components/schemas/Quantity" }
        for_sku: { $ref: "#/components/schemas/Name" }
        details: { type: string }

    DrawSettings:
      description: With `opens_at` equal to `draws_at` it is a plain waiting list. Without `ends_at` the line lasts until the draw is ended.
      type: object
      additionalProperties: false
      required: [skus, opens_at, draws_at]
      properties:
        skus: { type: array, minItems: 1, maxItems: 200, items: { $ref: "#/components/schemas/Name" } }
        opens_at: { $ref: "#/components/schemas/Time" }
        draws_at: { $ref: "#/components/schemas/Time" }
        ends_at: { $ref: "#/components/schemas/Time" }
        hold_seconds: { type: integer, minimum: 1, maximum: 2592000, description: "How long a winner has to check out. The default is the product's." }
        entries_per_source: { type: integer, minimum: 1, maximum: 2000000, description: "This many of each source, by default 3, come before all others." }
    Draw:
      type: object
      required: [id, skus, opens_at, draws_at, entries_per_source, state, entries, seed_hash]
      properties:
        id: { $ref: "#/components/schemas/Name" }
        skus: { type: array, minItems: 1, maxItems: 200, items: { $ref: "#/components/schemas/Name" } }
        opens_at: { $ref: "#/components/schemas/Time" }
        draws_at: { $ref: "#/components/schemas/Time" }
        ends_at: { $ref: "#/components/schemas/Time" }
        hold_seconds: { type: integer }
        entries_per_source: { type: integer }
        state:
          description: It is `open` until the first winners hold their units.
          type: string
          enum: [scheduled, open, drawn, ended]
        entries: { type: integer, format: int64, description: Withdrawn and disqualified ones count too. }
        seed_hash: { type: string, description: "The SHA-256 of the seed's text, in hex." }
        seed: { type: string, description: "64 hex digits, shown once it is drawn." }
    DrawPage:
      type: object
      required: [items]
      properties:
        items: { type: array, items: { $ref: "#/components/schemas/Draw" } }
        next: { $ref: "#/components/schemas/Cursor" }
    NewEntry:
      type: object
      additionalProperties: false
      required: [user_id, skus]
      properties:
        user_id: { $ref: "#/components/schemas/Name" }
        skus: { type: array, minItems: 1, maxItems: 20, items: { $ref: "#/components/schemas/Name" }, description: "The choices, best first." }
        source: { type: string, maxLength: 128, description: "The best identity that the shop has, such as a verified phone. The default is `user_id`." }
    EntryStatus: { type: string, enum: [entered, won, waiting, lost, withdrawn, disqualified] }
    Entry:
      type: object
      required: [user_id, skus, status]
      properties:
        user_id: { $ref: "#/components/schemas/Name" }
        skus: { type: array, items: { $ref: "#/components/schemas/Name" } }
        status: { $ref: "#/components/schemas/EntryStatus" }
        sku: { type: string, description: "What it won, which was put in the user's cart." }
        position: { type: integer, minimum: 1, description: "With `waiting`: its place among all the draw's waiting entries." }
    ListedEntry:
      description: An Entry, with all that is needed to check the draw.
      type: object
      required: [user_id, skus, status, source, entered_at]
      properties:
        user_id: { $ref: "#/components/schemas/Name" }
        skus: { type: array, items: { $ref: "#/components/schemas/Name" } }
        status: { $ref: "#/components/schemas/EntryStatus" }
        sku: { type: string }
        position: { type: integer, minimum: 1 }
        source: { $ref: "#/components/schemas/Name" }
        entered_at: { $ref: "#/components/schemas/Time" }
        late: { type: boolean, description: It was made after the draw closed. }
        left_before_draw: { type: boolean, description: "It was withdrawn or disqualified by then, and took none of its source's picks." }
        drawn_as: { type: string, description: "The user ID that gave it its place, if a merge has moved it since." }
        passed_over: { type: array, items: { $ref: "#/components/schemas/Name" }, description: The choices that a limit forbade when its turn came. }
    ListedEntryPage:
      type: object
      required: [items]
      properties:
        items: { type: array, items: { $ref: "#/components/schemas/ListedEntry" } }
        next: { $ref: "#/components/schemas/Cursor" }
    DrawSummary:
      type: object
      required: [statuses, skus, sources, source_count]
      properties:
        statuses: { type: object, additionalProperties: { $ref: "#/components/schemas/Count" } }
        skus:
          type: array
          items:
            type: object
            required: [sku, first_choice, any_choice, won, waiting]
            properties:
              sku: { $ref: "#/components/schemas/Name" }
              first_choice: { $ref: "#/components/schemas/Count" }
              any_choice: { $ref: "#/components/schemas/Count" }
              won: { $ref: "#/components/schemas/Count" }
              waiting: { $ref: "#/components/schemas/Count" }
        sources:
          description: The 100 with the most entries.
          type: array
          items:
            type: object
            required: [source, entries, won]
            properties:
              source: { $ref: "#/components/schemas/Name" }
              entries: { $ref: "#/components/schemas/Count" }
              won: { $ref: "#/components/schemas/Count" }
              disqualified: { type: boolean }
        source_count: { $ref: "#/components/schemas/Count" }
    Disqualification:
      description: Give either `user_id` or `source`.
      type: object
      additionalProperties: false
      required: [reason]
      properties:
        user_id: { $ref: "#/components/schemas/Name" }
        source: { $ref: "#/components/schemas/Name" }
        reason: { type: string, minLength: 1, maxLength: 1024 }
    DisqualificationResult:
      type: object
      required: [disqualified]
      properties:
        disqualified: { $ref: "#/components/schemas/Count" }

    EventType:
      type: string
      enum:
        - cart_added
        - cart_removed
        - hold_expired
        - hold_released
        - cart_merged
        - cart_restored
        - request_rejected
        - order_created
        - order_paid
        - order_shipped
        - order_delivered
        - order_cancelled
        - order_over_limit
        - order_revived
        - order_updated
        - order_items_added
        - order_items_cancelled
        - order_items_shipped
        - order_items_returned
        - payment_refused
        - stock_counted
        - stock_adjusted
        - product_created
        - product_updated
        - product_deleted
        - draw_drawn
        - draw_won
        - draw_disqualified
        - draw_ended
    Event:
      type: object
      required: [id, at, type, delta]
      properties:
        id: { type: integer, format: int64 }
        at: { $ref: "#/components/schemas/Time" }
        type: { $ref: "#/components/schemas/EventType" }
        sku: { $ref: "#/components/schemas/Name" }
        user_id: { $ref: "#/components/schemas/Name" }
        order_id: { type: string }
        request_id: { type: string }
        draw_id: { type: string }
        quantity: { type: integer, format: int64, description: The units that moved. }
        delta: { type: integer, format: int64, description: The change to `available` less `shortfall`. }
        reason: { type: string }
        changes:
          description: The fields of a product that changed, or its `on_hand`. Values are text, and an empty one is no value.
          type: array
          items:
            type: object
            required: [field, from, to]
            properties:
              field: { type: string }
              from: { type: string }
              to: { type: string }
              location: { type: string }
    WebhookBatch:
      description: The body that cartq posts to a webhook, signed as Standard Webhooks specifies.
      type: object
      required: [type, data]
      properties:
        type: { type: string, enum: [events] }
        data: { type: array, items: { $ref: "#/components/schemas/Event" } }
    Webhook:
      type: object
      required: [id, origin, types, state, after, lag_seconds, failures]
      properties:
        id: { type: string }
        origin: { type: string, description: The URL's scheme and host. The rest may hold a secret. }
        types: { type: array, items: { $ref: "#/components/schemas/EventType" } }
        state: { type: string, enum: [ok, failing, stopped], description: "One that is `stopped` has missed events, and waits to be rewound." }
        after: { type: string, description: The cursor of the feed up to which all is delivered. Empty for the oldest event kept. }
        lag_seconds: { type: number, description: The age of the oldest event that is still to be delivered. }
        sender: { type: string, description: The instance whose turn it is. }
        delivered_at: { $ref: "#/components/schemas/Time" }
        failures: { type: integer, description: The attempts since the last that worked. }
        last_error: { type: string }
        last_error_at: { $ref: "#/components/schemas/Time" }
    WebhookRewind:
      description: Give one of the two.
      type: object
      additionalProperties: false
      properties:
        after: { type: string, description: "A cursor of the feed, such as an event's `id`." }
        since: { type: string, format: date-time, description: The time of the first event to send. }
    EventPage:
      type: object
      required: [items]
      properties:
        items: { type: array, items: { $ref: "#/components/schemas/Event" } }
        next: { $ref: "#/components/schemas/Cursor" }

    Audit:
      type: object
      required: [ok, problems]
      properties:
        ok: { type: boolean }
        problems: { type: array, items: { type: string } }
    Capacity:
      type: object
      required: [max_transactions, max_requests_per_second, paused_lanes, instances, load, defaults]
      properties:
        max_transactions: { type: integer, minimum: 1 }
        max_requests_per_second: { type: number, minimum: 0, description: 0 is no cap. }
        paused_lanes: { type: array, items: { $ref: "#/components/schemas/Lane" } }
        instances: { type: integer }
        load: { $ref: "#/components/schemas/Load" }
        defaults:
          description: The backend's flags, which a cleared cap returns to.
          type: object
          required: [max_transactions, max_requests_per_second]
          properties:
            max_transactions: { type: integer, minimum: 1 }
            max_requests_per_second: { type: number, minimum: 0 }
        at_cap:
          description: The cap that work has waited for in the last few seconds, if any. The load can be well under it.
          type: string
          enum: [max_transactions, max_requests_per_second]
        database_down: { type: boolean, description: The backend cannot reach its database. It then knows no load and no other instance. }
    Load:
      type: object
      required: [transactions, requests_per_second]
      properties:
        transactions: { type: number, description: Mean in flight over the last second. }
        requests_per_second: { type: number }
    CapacityUpdate:
      description: A field left out stays as it is, and `null` returns a cap to its flag.
      type: object
      additionalProperties: false
      properties:
        max_transactions: { type: integer, minimum: 1, nullable: true }
        max_requests_per_second: { type: integer, minimum: 0, nullable: true }
        paused_lanes: { type: array, items: { $ref: "#/components/schemas/Lane" }, nullable: true }
    Live:
      type: object
      required: [at, api_instances, worker_instances, lanes, latency, counted_since, seconds]
      properties:
        at: { $ref: "#/components/schemas/Time" }
        api_instances: { type: integer }
        worker_instances: { type: integer }
        lanes: { type: array, items: { $ref: "#/components/schemas/LaneLoad" } }
        latency: { $ref: "#/components/schemas/Latency" }
        counted_since: { type: string, format: date-time, description: "The second in which the answering instance started. Earlier ones are not known, whatever they show." }
        seconds:
          description: The last 120 whole seconds, oldest first. Other instances' counts arrive up to a second late.
          type: array
          items: { $ref: "#/components/schemas/LiveSecond" }
    LaneLoad:
      type: object
      required: [lane, backlog, wait_ms, decided_per_second]
      properties:
        lane: { $ref: "#/components/schemas/Lane" }
        backlog: { type: integer, minimum: 0, description: Requests accepted since the oldest that a worker has in hand. }
        wait_ms: { type: integer, minimum: 0, description: What a new request would wait. While nothing drains it is the age of the oldest. }
        decided_per_second: { type: number, minimum: 0 }
    Latency:
      description: From acceptance to a decision or a timeout, over the last ten seconds, to within about 12%. All zero without any.
      type: object
      required: [p50_ms, p90_ms, p99_ms]
      properties:
        p50_ms: { type: number }
        p90_ms: { type: number }
        p99_ms: { type: number }
    LiveSecond:
      description: >-
        An `accepted` request is counted again when it ends `succeeded`, `rejected` or `timed_out`. `door` counts
        early answers; `rate_limited`, `blocked` and `overloaded` are the 429, 403 and 503.
      type: object
      required: [at, accepted, succeeded, rejected, timed_out, door, rate_limited, blocked, overloaded, p50_ms, p99_ms]
      properties:
        at: { $ref: "#/components/schemas/Time" }
        accepted: { $ref: "#/components/schemas/Count" }
        succeeded: { $ref: "#/components/schemas/Count" }
        rejected: { $ref: "#/components/schemas/Count" }
        timed_out: { $ref: "#/components/schemas/Count" }
        door: { $ref: "#/components/schemas/Count" }
        rate_limited: { $ref: "#/components/schemas/Count" }
        blocked: { $ref: "#/components/schemas/Count" }
        overloaded: { $ref: "#/components/schemas/Count" }
        p50_ms: { type: number }
        p99_ms: { type: number }
    Parked:
      type: object
      required: [id, kind, lane, shard, cause, parked_at, size_bytes, preview]
      properties:
        id: { type: string }
        kind:
          description: >-
            `unreadable`: not a record of this release. `refused`: the backend keeps calling the request invalid.
            `forgotten`: older than the backend's memory of outcomes.
          type: string
          enum: [unreadable, refused, forgotten]
        lane: { $ref: "#/components/schemas/Lane" }
        shard: { type: string }
        sequence: { type: string }
        request_id: { type: string }
        cause: { type: string }
        parked_at: { $ref: "#/components/schemas/Time" }
        replayed_at: { $ref: "#/components/schemas/Time" }
        size_bytes: { type: integer, description: Only the first 256 KiB are kept. }
        preview: { type: string, description: The first KiB as text. }
    ParkedPage:
      type: object
      required: [items]
      properties:
        items: { type: array, items: { $ref: "#/components/schemas/Parked" } }
        next: { $ref: "#/components/schemas/Cursor" }

    MarkedBy: { type: string, enum: [operator, automatic] }
    HotProduct:
      description: Only an automatic mark has `expires_at`, which moves on while the product stays busy.
      type: object
      required: [sku, by, since, requests_per_minute]
      properties:
        sku: { $ref: "#/components/schemas/Name" }
        by: { $ref: "#/components/schemas/MarkedBy" }
        since: { $ref: "#/components/schemas/Time" }
        expires_at: { $ref: "#/components/schemas/Time" }
        requests_per_minute: { $ref: "#/components/schemas/Count" }
    HotProductPage:
      type: object
      required: [items]
      properties:
        items: { type: array, items: { $ref: "#/components/schemas/HotProduct" } }
        next: { $ref: "#/components/schemas/Cursor" }
    TopProduct:
      type: object
      required: [sku, requests_per_minute, hot]
      properties:
        sku: { $ref: "#/components/schemas/Name" }
        requests_per_minute: { $ref: "#/components/schemas/Count" }
        hot: { type: boolean }
    TopProductPage:
      type: object
      required: [items]
      properties:
        items: { type: array, items: { $ref: "#/components/schemas/TopProduct" } }
        next: { $ref: "#/components/schemas/Cursor" }
    Source:
      type: object
      required: [source, requests_per_minute, suspected_bot, blocked]
      properties:
        source: { $ref: "#/components/schemas/Name" }
        requests_per_minute: { $ref: "#/components/schemas/Count" }
        suspected_bot: { type: boolean, description: It passed the bot threshold within the last ten minutes. }
        blocked: { type: boolean }
    SourcePage:
      type: object
      required: [items]
      properties:
        items: { type: array, items: { $ref: "#/components/schemas/Source" } }
        next: { $ref: "#/components/schemas/Cursor" }
    NewBlock:
      description: Without `duration` the block stays until it is lifted.
      type: object
      additionalProperties: false
      properties:
        duration: { $ref: "#/components/schemas/Duration" }
        reason: { type: string, maxLength: 255 }
    Block:
      type: object
      required: [source, by, since]
      properties:
        source: { $ref: "#/components/schemas/Name" }
        by: { $ref: "#/components/schemas/MarkedBy" }
        since: { $ref: "#/components/schemas/Time" }
        expires_at: { $ref: "#/components/schemas/Time" }
        reason: { type: string }
    BlockPage:
      type: object
      required: [items]
      properties:
        items: { type: array, items: { $ref: "#/components/schemas/Block" } }
        next: { $ref: "#/components/schemas/Cursor" }
    Exemption:
      type: object
      required: [source, expires_at]
      properties:
        source: { $ref: "#/components/schemas/Name" }
        expires_at: { $ref: "#/components/schemas/Time" }
    ExemptionPage:
      type: object
      required: [items]
      properties:
        items: { type: array, items: { $ref: "#/components/schemas/Exemption" } }
        next: { $ref: "#/components/schemas/Cursor" }
    AutoBlock:
      description: While enabled, a source that passes the bot threshold is blocked for `duration`, by default 10m.
      type: object
      additionalProperties: false
      required: [enabled]
      properties:
        enabled: { type: boolean }
        duration: { $ref: "#/components/schemas/Duration" }
